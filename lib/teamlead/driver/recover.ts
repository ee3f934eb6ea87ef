import type { Command } from "../../cli/command.ts";
import { recover } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { claimLostWorkers, FROM, RECOVER_OPTIONS, recoveryResult } from "../../verbs/recover.ts";
import { LEAD_OPTIONS } from "../lead.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { ownTasks, taskLine } from "./context.ts";
import { verb } from "./verb.ts";

export const RECOVER: Command = verb(
  "recover",
  "Restore the team after a Herdr restart: names, launch flags, directories, conversations and open briefs",
  { ...RECOVER_OPTIONS, from: FROM, ...LEAD_OPTIONS },
  async (driver, flags) => {
    const { crew } = driver;
    const line = (...more: string[]): string => taskLine(driver, "recover", ...more);
    await claimLostWorkers(crew, flags, line);
    // An open task may need any worker of the pool.
    const hasWork = ownTasks(crew).length > 0;
    const isWanted = ({ origin }: Worker): boolean => hasWork && origin !== "found";
    const recoveries = await recover(crew, { ...flags, writable: [worktreeRoot()], isWanted });
    const json = recoveryResult(recoveries, flags.yes, line, taskLine(driver, "status"));
    return { json, exit: json.state === "recovered" ? 0 : json.state === "error" ? 2 : 3 };
  },
);
