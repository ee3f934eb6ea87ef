import type { Ledger } from "../../ledger/ledger.ts";
import { plain } from "../../util/text.ts";
import type { Task } from "../driver/tables.ts";

/** What the lead or the operator has settled for a task. It is in every later brief, for every role. */
export interface Decision {
  id: number;
  task_id: number;
  kind: "answer" | "amendment" | "relabel" | "approval";
  text: string;
  /** The question that was answered, the finding that was relabelled, or the ids that an approval covers. */
  subject: string | null;
  at: number;
}

export const quotation = (text: string): string => plain(text).trim().replace(/^/gm, "> ");

export function decisionsOf(ledger: Ledger, task: Task): Decision[] {
  return ledger.all("SELECT * FROM driver_decisions WHERE task_id = ? ORDER BY id", task.id);
}

/** The same decision twice in a row is a repeated command, and is stored once. */
export function storeDecision(
  ledger: Ledger,
  task: Task,
  { kind, text, subject = null }: Pick<Decision, "kind" | "text"> & Partial<Decision>,
): void {
  const last = decisionsOf(ledger, task).at(-1);
  if (last?.kind === kind && last.text === text && last.subject === subject) return;
  ledger.insert<Decision>("driver_decisions", { task_id: task.id, kind, text, subject, at: Date.now() });
}

/** The amendments that no developer's brief has held. */
export function pendingAmendments(ledger: Ledger, task: Task): string[] {
  const sql = `SELECT text FROM driver_decisions WHERE task_id = ?1 AND kind = 'amendment' AND id > (
      SELECT coalesce(max(decisions_seen), 0) FROM driver_seats WHERE task_id = ?1 AND role = 'developer'
        AND EXISTS (SELECT 1 FROM attempts WHERE report = driver_seats.report)
    ) ORDER BY id`;
  return ledger.all<Decision>(sql, task.id).map(({ text }) => text);
}

const WORDING: Record<Decision["kind"], (decision: Decision) => string> = {
  amendment: ({ text }) => `The task was amended:\n\n${quotation(text)}`,
  answer: ({ text, subject }) =>
    `This was asked:\n\n${quotation(subject ?? "")}\n\nThe answer is:\n\n${quotation(text)}`,
  relabel: ({ text, subject }) =>
    `The lead ruled on this finding:\n\n${quotation(subject ?? "")}\n\n${plain(text)}`,
  approval: ({ text }) => text,
};

/** Markdown, oldest first. */
export function decisionsText(decisions: Decision[]): string {
  return decisions
    .map((decision, at) => `### Decision ${at + 1}\n\n${WORDING[decision.kind](decision)}`)
    .join("\n\n");
}
