import type { Command } from "../../cli/command.ts";
import { usageFault } from "../../cli/parse.ts";
import { claimTask, findTask, withTask } from "./context.ts";
import { drive } from "./drive.ts";
import { abandon, finish } from "./finish.ts";
import { decide } from "./next.ts";
import {
  NAMED,
  NEXT_OPTIONS,
  notesFrom,
  START_OPTIONS,
  termsFrom,
  timeoutOf,
  WAIT_OPTIONS,
} from "./options.ts";
import { RECOVER } from "./recover.ts";
import { replyWith } from "./render.ts";
import { startTask } from "./start.ts";
import { status } from "./status.ts";
import { verb } from "./verb.ts";

const NO_STEP =
  "No step was taken, and no note or relabel was kept: the step was taken before, or does not fit this state, or you had not been shown this state. Read this result and use its next command";

export const DRIVER_COMMANDS: Command[] = [
  verb(
    "start",
    "Check authority, seat a team for an issue or a task file, and brief it",
    START_OPTIONS,
    async (driver, flags) => {
      if (flags.permission !== undefined && flags["read-only"])
        throw usageFault("teamlead.sh task start", "--permission and --read-only exclude each other");
      const context = await startTask(driver, {
        ...flags,
        readOnly: flags["read-only"],
        prepares: flags["phase-1"],
        hire: flags.hire ?? [],
        notes: notesFrom(flags),
        terms: termsFrom(flags),
      });
      return replyWith(context, await drive(context, timeoutOf(flags)), flags.wait ? undefined : 0);
    },
  ),
  verb(
    "wait",
    "Wait until a task needs the lead, and show its reports, dialog or stall",
    WAIT_OPTIONS,
    async (driver, flags) => {
      const context = claimTask(driver, findTask(driver, flags.task));
      return replyWith(context, await drive(context, timeoutOf({ ...flags, wait: true })));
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
      const terms = termsFrom(flags);
      const context = claimTask(driver, findTask(driver, flags.task), terms);
      const decided = (await withTask(context, () => decide(context, asked))) || terms.until === "merge";
      if (!decided) context.remarks.notice = NO_STEP;
      return replyWith(
        context,
        await drive(context, timeoutOf(flags)),
        decided && !flags.wait ? 0 : undefined,
      );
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
];
