import { reportOf } from "../../crew/mod.ts";
import { type Attempt, deliveryOf } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { isoSeconds } from "../../util/text.ts";

/** The newest assignments of every team lead, oldest first. A brief that was never sent is none. */
export function recentAssignments(ledger: Ledger, limit: number): object[] {
  const attempts = ledger.all<Attempt & { agent: string }>(
    `SELECT attempts.*, name AS agent FROM attempts JOIN workers ON workers.id = worker_id
     WHERE attempts.workflow = 'teamlead' ORDER BY attempts.id DESC LIMIT ?`,
    limit,
  );
  return attempts
    .filter((attempt) => deliveryOf(ledger, attempt)?.entered)
    .reverse()
    .map((attempt) => ({ ...attempt, reported: Boolean(reportOf(attempt)?.whole) }))
    .map(({ opened_at, role, agent, started_at, task, branch, brief, report, state, reported }) => ({
      schema_version: 2,
      at: isoSeconds(opened_at),
      role,
      agent,
      status: started_at ? "applied" : "sent_but_not_started",
      task,
      branch,
      brief,
      report,
      attempt: state,
      reported: reported || state === "completed",
    }));
}
