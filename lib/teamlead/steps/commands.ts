import { type Command, command } from "../../cli/command.ts";
import { count, defaulted, positional, repeated, text } from "../../cli/options.ts";
import { LEAD_OPTIONS, openLead, openStore } from "../lead.ts";
import { adopt } from "../members.ts";
import { recentSnapshots } from "../seating/snapshots.ts";
import { STANDUP } from "../standup/command.ts";
import { APPLY } from "./apply-command.ts";
import { recentAssignments } from "./state.ts";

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
