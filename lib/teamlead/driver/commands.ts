import { type Command, command, type ExitCodes, type Reply } from "../../cli/command.ts";
import { caught, Fault } from "../../cli/fault.ts";
import type { Options, Values } from "../../cli/options.ts";
import { redact } from "../../cli/redact.ts";
import { drive } from "./drive.ts";
import { abandon, finish } from "./finish.ts";
import { claimTask, type DriverFlags, findTask, openRun, type Run, taskLine, withTask } from "./job.ts";
import { decide } from "./next.ts";
import {
  NAMED,
  NEXT_OPTIONS,
  notesFrom,
  patienceOf,
  START_OPTIONS,
  termsFrom,
  WAIT_OPTIONS,
} from "./options.ts";
import { replyWith } from "./render.ts";
import { startTask } from "./start.ts";
import { status } from "./status.ts";

const EXITS: ExitCodes = { usage: 1, precondition: 1, invalid: 1, tool: 2 };
const EXIT_NOTE =
  "Exit 0: the verb did its job. 1: refused. 2: a tool failed. 3: a person, or a decision, is needed. 4: still working.\nEvery result has `state` and `next`, and is safe to repeat.";
const NO_STEP =
  "No step was taken, and no note or relabel was kept: the step was taken before, or does not fit this state, or you had not been shown this state. Read this result and use its next command";
const NEEDS_PERSON: Record<string, string> = {
  needs_permission: "needs_permission",
  agent_blocked: "blocked",
};

/** A failure is a result like any other, so that a lead has one document to read. */
function failed(fault: Fault, remarks: object): Reply {
  const person = NEEDS_PERSON[fault.code];
  const state = person ?? (fault.kind === "tool" ? "error" : "refused");
  const next = fault.next ?? "Repeat the command";
  const json = {
    state,
    error: fault.code,
    message: redact(fault.message),
    ...fault.details,
    ...remarks,
    next,
  };
  return { json, exit: person ? 3 : EXITS[fault.kind] };
}

function verb<O extends Options>(
  name: string,
  summary: string,
  options: O,
  act: (run: Run, flags: Values<O>) => Promise<Reply>,
): Command {
  return command({
    name: `task ${name}`,
    summary,
    options,
    notes: EXIT_NOTE,
    exits: EXITS,
    async run(flags) {
      let run: Run | undefined;
      const result = await caught(() => {
        run = openRun(flags as unknown as DriverFlags);
        return act(run, flags);
      });
      return result instanceof Fault ? failed(result, run?.remarks ?? {}) : result;
    },
  });
}

export const DRIVER_COMMANDS: Command[] = [
  verb(
    "start",
    "Check authority, seat a team for an issue or a task file, and brief it",
    START_OPTIONS,
    async (run, flags) => {
      if (flags.permission !== undefined && flags["read-only"]) {
        const next = taskLine(run, "start", "--help");
        throw new Fault("usage_error", "--permission and --read-only exclude each other", {
          kind: "usage",
          next,
        });
      }
      const job = await startTask(run, {
        ...flags,
        readOnly: flags["read-only"],
        prepares: flags["phase-1"],
        hire: flags.hire ?? [],
        notes: notesFrom(flags),
        terms: termsFrom(flags),
      });
      return replyWith(job, await drive(job, patienceOf(flags)), flags.wait ? undefined : 0);
    },
  ),
  verb(
    "wait",
    "Wait until a task needs the lead, and show its reports, dialog or stall",
    WAIT_OPTIONS,
    async (run, flags) => {
      const job = claimTask(run, findTask(run, flags.task));
      return replyWith(job, await drive(job, patienceOf({ ...flags, wait: true })));
    },
  ),
  verb(
    "next",
    "Go on from the reports that you have read: verify, fix, release, or brief a seat again",
    NEXT_OPTIONS,
    async (run, flags) => {
      const orders = {
        ...flags,
        handOn: flags["hand-on"],
        relabels: flags.relabel,
        hire: flags.hire ?? [],
        notes: notesFrom(flags),
      };
      const terms = termsFrom(flags);
      const job = claimTask(run, findTask(run, flags.task), terms);
      const decided = (await withTask(job, () => decide(job, orders))) || terms.until === "merge";
      if (!decided) job.remarks.notice = NO_STEP;
      return replyWith(job, await drive(job, patienceOf(flags)), decided && !flags.wait ? 0 : undefined);
    },
  ),
  verb(
    "finish",
    "Update the shared checkout, remove what has landed, free the workers and write the round log",
    NAMED,
    (run, flags) => finish(claimTask(run, findTask(run, flags.task))),
  ),
  verb(
    "status",
    "Show every open task and its seats, for a lead that has lost its context",
    NAMED,
    (run, flags) => status(run, flags.task),
  ),
  verb("abandon", "End a task and free its workers; its branch stays", NAMED, (run, flags) =>
    abandon(claimTask(run, findTask(run, flags.task))),
  ),
];
