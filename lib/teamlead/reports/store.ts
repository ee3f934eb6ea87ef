import { existsSync, readFileSync } from "node:fs";
import { type Attempt, attemptById } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { digest } from "../../util/text.ts";
import { GATE } from "../gate/tables.ts";

/** A report that was sent back. The question is an attempt of its own, with the same report path. */
export interface Returned {
  /** The attempt that had produced the report. */
  attempt_id: number;
  text: string;
}

/** The text that was accepted for this attempt. The ledger is out of the workers' reach, as the file is not. */
export function acceptedText(ledger: Ledger, attempt: Attempt | undefined): string | undefined {
  const sql = "SELECT text FROM gate_accepted WHERE attempt_id = ?";
  return attempt && ledger.use(GATE).get<{ text: string }>(sql, attempt.id)?.text;
}

/** The first text that is accepted stands. */
export function storeAccepted(ledger: Ledger, attempt: Attempt, text: string): void {
  ledger.use(GATE).run("INSERT OR IGNORE INTO gate_accepted VALUES (?, ?, ?)", attempt.id, text, Date.now());
}

/** Stored before the question is sent, under the digest that its attempt will have as `content`. */
export function storeReturned(ledger: Ledger, question: string, { attempt_id, text }: Returned): void {
  ledger
    .use(GATE)
    .run("INSERT OR REPLACE INTO gate_returned VALUES (?, ?, ?)", digest(question), attempt_id, text);
}

/** The earlier versions of this attempt's report, oldest first. Empty unless the attempt is a question. */
export function returnedBefore(ledger: Ledger, attempt: Attempt | undefined): Returned[] {
  const sql = "SELECT attempt_id, text FROM gate_returned WHERE question = ? AND attempt_id < ?";
  const last = attempt && ledger.use(GATE).get<Returned>(sql, attempt.content, attempt.id);
  return last ? [...returnedBefore(ledger, attemptById(ledger, last.attempt_id)), last] : [];
}

/** The attempt that carried the brief, whatever questions followed it. */
export function briefedAttempt(ledger: Ledger, attempt: Attempt): Attempt {
  return attemptById(ledger, returnedBefore(ledger, attempt)[0]?.attempt_id ?? null) ?? attempt;
}

/** The text of that attempt's brief. Empty if the file is gone. */
export function briefText(ledger: Ledger, attempt: Attempt): string {
  const { brief } = briefedAttempt(ledger, attempt);
  return brief && existsSync(brief) ? readFileSync(brief, "utf8") : "";
}
