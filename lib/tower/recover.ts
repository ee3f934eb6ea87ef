import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { recover } from "../crew/mod.ts";
import { selfLine } from "../util/shell.ts";
import { RECOVER_OPTIONS, recoverSelf, recoveryResult } from "../verbs/recover.ts";
import { leadTower, ownerOf, workstreamsOf } from "./run.ts";

export const RECOVER: Command = command({
  name: "recover",
  summary: "Bring back the workstreams' owners, after a crash or a Herdr restart",
  options: RECOVER_OPTIONS,
  notes:
    "Each keeps its name, folder, flags and unfinished turn. A tower in a new pane runs `init --take-over` first.",
  async run(flags) {
    const tower = await leadTower();
    const only = workstreamsOf(tower).flatMap(
      (each) => (each.state !== "dropped" && ownerOf(tower, each)?.worker) || [],
    );
    // Clean-up closes only a pane that still has its role as its label.
    const recoveries = await recover(tower.crew, { ...flags, only, paneLabel: ({ role }) => role });
    const result = recoveryResult(recoveries, flags.yes, recoverSelf, selfLine("wait"));
    return answer({ ok: result.state === "recovered", ...result });
  },
});
