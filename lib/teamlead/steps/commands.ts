import { type Command, command } from "../../cli/command.ts";
import { count, defaulted, positional, repeated, text } from "../../cli/options.ts";
import { reportOf } from "../../crew/mod.ts";
import { type Attempt, deliveryOf } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { isoSeconds } from "../../util/text.ts";
import { LEAD_OPTIONS, openLead, openStore } from "../lead.ts";
import { adopt } from "../members.ts";
import { recentSnapshots } from "../seating/snapshots.ts";
import { STANDUP } from "../standup/command.ts";
import { APPLY } from "./apply-command.ts";

/** The newest assignments of every team lead, oldest first. Briefs that were never sent are left out. */
function recentAssignments(ledger: Ledger, limit: number): object[] {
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

const ADOPT = command({
  name: "adopt",
  summary: "Put named agents on this lead's team. Nothing is typed",
  options: {
    name: { ...positional(repeated(text("NAME", "An agent, by its name in Herdr"))), optional: false },
    ...LEAD_OPTIONS,
  },
  notes: "A member may be measured, cleared and briefed.",
  async run(flags) {
    const workers = await adopt(openLead(flags), [...new Set(flags.name)], flags, true);
    return { json: { adopted: workers.map(({ name, kind, pane_id }) => ({ name, kind, pane_id })) } };
  },
});

const STATE = command({
  name: "state",
  summary: "Print the ledger's recent snapshots and assignments",
  options: { last: defaulted(count("How many assignments to print"), "50"), ...LEAD_OPTIONS },
  run(flags) {
    const { ledger } = openStore(flags);
    const assignments = recentAssignments(ledger, flags.last);
    return {
      json: { schema_version: 2, ledger: ledger.path, snapshots: recentSnapshots(ledger), assignments },
    };
  },
});

export const STEP_COMMANDS: Command[] = [APPLY, ADOPT, STATE, STANDUP];
