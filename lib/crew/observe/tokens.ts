import type { Profile } from "../../agents/profile.ts";
import { attemptById, lastBriefSent } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { journalOf } from "./journal.ts";

/** A turn goes on for a while after its report. What comes later still may be a person's own use of the agent. */
const TURN_END_MS = 60_000;
/** A journal can be this far behind the screen. */
export const JOURNAL_LAG_MS = 150;

/**
 * Stores with a worker's last brief the tokens that its journal shows since then, follow-ups included. Where the
 * journal cannot say, the count stays unknown. `patienceMs` is for the last chance, before a clear.
 */
export async function countTokens(
  crew: Crew,
  agent: { worker: Worker; profile: Profile },
  patienceMs = 0,
): Promise<void> {
  const { ledger } = crew;
  const sent = agent.profile.journal && !ledger.isReadOnly && lastBriefSent(ledger, agent.worker);
  const attempt = sent && attemptById(ledger, sent.attemptId);
  if (!attempt || attempt.tokens_final) return;
  // A count is never worth a failed command.
  await caught(async () => {
    const journal = await journalOf(crew, agent, sent.delivery);
    if (attempt.state === "completed")
      await until(patienceMs, () => journal.read().turn?.state !== "running");
    const { input = 0, output = 0, costUsd } = journal.read().turn?.tokens ?? {};
    // Some CLIs log their tokens only at the end of a turn, and no turn takes none.
    if (input + output === 0) return;
    const tokens_final = Number(Date.now() > (attempt.closed_at ?? Infinity) + TURN_END_MS);
    ledger.update("attempts", attempt, {
      input_tokens: input,
      output_tokens: output,
      cost_usd: costUsd,
      tokens_final,
    });
  });
}
