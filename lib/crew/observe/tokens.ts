import type { Tokens } from "../../agents/journal/journal.ts";
import type { JournalReading } from "../../agents/journal/reader.ts";
import { subtractTokens } from "../../agents/journal/turn.ts";
import type { Profile } from "../../agents/profile.ts";
import { type Attempt, briefsSent } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { journalOf, openJournal } from "./journal.ts";

/** A turn goes on for a while after its report. What comes later still may be a person's own use of the agent. */
const TURN_END_MS = 60_000;
/** A journal can be this far behind the screen. */
const JOURNAL_LAG_MS = 150;
/** How many briefs in a row may have gone out with no look at the worker between them. */
const UNCOUNTED_BRIEFS = 10;

/** Some CLIs log their tokens only at the end of a turn. Since no turn takes none, zero means unknown. */
function store(ledger: Ledger, attempt: Attempt, tokens: Tokens | undefined, isFinal: boolean): void {
  const { input = 0, output = 0, costUsd } = tokens ?? {};
  const counts = input + output > 0 && { input_tokens: input, output_tokens: output, cost_usd: costUsd };
  ledger.update("attempts", attempt, { ...counts, tokens_final: Number(isFinal) });
}

/** A reading has all that was used since its brief, so the next brief's reading is taken off it. */
function shareOf(reading: JournalReading, next: JournalReading): Tokens | undefined {
  if (!reading.turn || !next.turn) return undefined;
  const isOneSession = reading.path === next.path && reading.session === next.session;
  return isOneSession ? subtractTokens(reading.turn.tokens, next.turn.tokens) : reading.turn.tokens;
}

/**
 * Stores with a worker's latest briefs the tokens that its journal shows for each, follow-ups included. Where the
 * journal cannot say, the count stays unknown. `isLast` is for just before a clear, which ends the session.
 */
export async function countTokens(
  crew: Crew,
  { worker, profile }: { worker: Worker; profile: Profile },
  isLast = false,
): Promise<void> {
  const { ledger } = crew;
  if (!profile.journal || ledger.isReadOnly) return;
  const [latest, ...earlier] = briefsSent(ledger, worker, UNCOUNTED_BRIEFS);
  if (!latest || latest.attempt.tokens_final) return;
  // A count is never worth a failed command.
  await caught(async () => {
    const journal = await journalOf(crew, { worker, profile }, latest.delivery);
    await until(isLast ? JOURNAL_LAG_MS : 0, () => journal.read().turn?.state !== "running");
    let next = journal.read();
    if (!next.turn || next.turn.state === "queued") return;
    const isSettled = Date.now() > (latest.attempt.closed_at ?? Infinity) + TURN_END_MS;
    store(ledger, latest.attempt, next.turn.tokens, isLast || isSettled);
    for (const { attempt, delivery } of earlier) {
      if (attempt.tokens_final) return;
      const reading = (await openJournal(crew, worker, profile, delivery)).read();
      store(ledger, attempt, shareOf(reading, next), true);
      if (reading.turn) next = reading;
    }
  });
}
