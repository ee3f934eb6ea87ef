import type { Command } from "../../cli/command.ts";
import { usageFault } from "../../cli/parse.ts";
import { RUN } from "../backlog/command.ts";
import { DISMISS } from "../pool/dismiss.ts";
import { amend } from "../steering/amend.ts";
import { claimTask, findTask, leads, onBehalfOf, ownTasks, refuseWorkersPane, withTask } from "./context.ts";
import { abandon, finish } from "./finish.ts";
import { decide } from "./next.ts";
import {
  AMEND_OPTIONS,
  NAMED,
  NEXT_OPTIONS,
  notesFrom,
  START_OPTIONS,
  termsFrom,
  termsOf,
  timeoutOf,
  WAIT_OPTIONS,
} from "./options.ts";
import { RECOVER } from "./recover.ts";
import { startTask } from "./start.ts";
import { status } from "./status.ts";
import { verb } from "./verb.ts";
import { awaitAny, awaitTask } from "./wait.ts";

const NO_STEP =
  "No step was taken, and no note or relabel was kept: the step was taken before, or does not fit this state, or you had not been shown this state. Read this result and use its next command";

export const DRIVER_COMMANDS: Command[] = [
  RUN,
  verb(
    "start",
    "Check authority, and have a developer briefed for an issue or a task file",
    START_OPTIONS,
    async (driver, flags) => {
      const { issue, branch, verify } = flags;
      if (!(verify ? branch : issue))
        throw usageFault("teamlead.sh task start", verify ? "--verify needs --branch" : "ISSUE is missing");
      const context = await startTask(driver, { ...termsOf("start", flags), issue, branch, verify });
      return await awaitTask(context, timeoutOf(flags), flags.wait ? undefined : 0);
    },
  ),
  verb(
    "wait",
    "Wait until a task needs the lead, and show its reports, dialog or stall",
    WAIT_OPTIONS,
    async (driver, flags) => {
      const timeoutMs = timeoutOf({ ...flags, wait: true });
      const open = flags.task ? [] : ownTasks(driver.crew);
      if (open.length > 1) return await awaitAny(driver, open, timeoutMs);
      return await awaitTask(claimTask(driver, findTask(driver, flags.task)), timeoutMs);
    },
  ),
  verb(
    "next",
    "Go on from the reports that you have read: verify, fix, release, or brief a seat again",
    NEXT_OPTIONS,
    async (driver, flags) => {
      const asked = {
        ...flags,
        handOn: flags["hand-on"],
        relabels: flags.relabel,
        hire: flags.hire ?? [],
        notes: notesFrom(flags),
      };
      await refuseWorkersPane(driver);
      const task = findTask(driver, flags.task);
      const { stopped, max_fixes, folds } = task;
      const terms = termsFrom(flags);
      const context = claimTask(driver, task, { ...terms, stopped: 0 });
      // New terms may be all that a task was waiting for.
      const hasNewTerms =
        terms.until === "merge" || task.folds > folds || (task.run_id && task.max_fixes > max_fixes);
      const decided = stopped || (await withTask(context, () => decide(context, asked))) || hasNewTerms;
      if (!decided) context.remarks.notice = NO_STEP;
      return await awaitTask(context, timeoutOf(flags), decided && !flags.wait ? 0 : undefined);
    },
  ),
  verb(
    "amend",
    "Change what an open task asks for; a fix round follows on the same branch and pull request",
    AMEND_OPTIONS,
    async (driver, flags) => {
      await refuseWorkersPane(driver);
      const task = findTask(driver, flags.task);
      const isOurs = leads(driver.crew, task) || flags["take-over"];
      const context = isOurs ? claimTask(driver, task) : { ...onBehalfOf(task, flags), task };
      await amend(context, flags.note, flags.now);
      return await awaitTask(context, timeoutOf(flags), flags.wait ? undefined : 0);
    },
  ),
  verb(
    "finish",
    "Update the shared checkout, remove what has landed, free the workers and write the round log",
    NAMED,
    (driver, flags) => finish(claimTask(driver, findTask(driver, flags.task))),
  ),
  verb(
    "status",
    "Show every open task and its seats, for a lead that has lost its context",
    NAMED,
    (driver, flags) => status(driver, flags.task),
  ),
  verb("abandon", "End a task and free its workers; its branch stays", NAMED, (driver, flags) =>
    abandon(claimTask(driver, findTask(driver, flags.task))),
  ),
  RECOVER,
  DISMISS,
];
