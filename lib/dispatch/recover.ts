import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import { recover, requireLead } from "../crew/mod.ts";
import { selfLine } from "../util/shell.ts";
import { claimLostWorkers, FROM, RECOVER_OPTIONS, recoverSelf, recoveryResult } from "../verbs/recover.ts";
import { captainsCrew, ownJobs } from "./jobs.ts";
import { writeIndex } from "./record.ts";

export const RECOVER: Command = command({
  name: "recover",
  summary: "Bring back this captain's workers, after a crash or a Herdr restart",
  options: {
    ...RECOVER_OPTIONS,
    "take-over": toggle("Become the captain of this repository's lost jobs"),
    from: FROM,
  },
  notes: "Each keeps its name, folder, flags and unfinished turn. Stop first any job that should stay dead.",
  async run(flags) {
    const crew = captainsCrew();
    await requireLead(crew);
    await claimLostWorkers(crew, flags, recoverSelf);
    const result = recoveryResult(await recover(crew, flags), flags.yes, recoverSelf, selfLine("watch"));
    for (const home of new Set(ownJobs(crew).map(({ row }) => row.home))) writeIndex(crew.ledger, home);
    return answer({ ok: result.state === "recovered", ...result });
  },
});
