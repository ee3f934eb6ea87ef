import type { Command, Reply } from "../../cli/command.ts";
import { DEFAULT_WAIT_MS } from "../../crew/mod.ts";
import { type DriverContext, taskLine } from "../driver/context.ts";
import { patienceOf } from "../driver/next-step.ts";
import { RUN_OPTIONS, termsOf } from "../driver/options.ts";
import { describeNeed } from "../driver/render.ts";
import { verb } from "../driver/verb.ts";
import { type RunResult, runBacklog } from "./run.ts";

const EXITS: Record<RunResult["state"], number> = { finished: 0, needs_lead: 3, stopped: 3, working: 4 };
/** Further needs come with the next result. */
const NEEDS_DETAILED = 5;
const FIRST: Partial<Record<RunResult["state"], string>> = {
  needs_lead:
    "Deal with each of `needs` that you can, by its own `first` and `next`. The other tasks go on only while a command runs",
  stopped: "A person has stopped the run. Go on only on their word",
};

function replyFor(driver: DriverContext, { state, tasks, held, parked, remarks }: RunResult): Reply {
  const detailed = state === "needs_lead" ? parked.slice(0, NEEDS_DETAILED) : [];
  const lines = tasks.map(({ name, state: word, detail, fixes }) => {
    const rounds = fixes > 0 ? ` (${fixes} fix ${fixes === 1 ? "round" : "rounds"})` : "";
    return [name, `${word}: ${detail}${rounds}`];
  });
  const needs = detailed.map((snapshot) =>
    describeNeed({ ...driver, remarks: {}, task: snapshot.task }, snapshot, detailed.length),
  );
  const json = {
    state,
    tasks: Object.fromEntries(lines),
    held,
    needs: needs.length > 0 ? needs : undefined,
    ...remarks,
    first:
      state === "needs_lead" && needs.length === 0
        ? `The workers are held by other tasks that need you: ${taskLine(driver, "wait")}`
        : FIRST[state],
    next:
      state === "finished" ? "Nothing: every task has ended" : taskLine(driver, "run", ...patienceOf(driver)),
  };
  return { json, exit: EXITS[state] };
}

export const RUN: Command = verb(
  "run",
  "Drive issues and task files to their end with one pool of workers, and return only for exceptions",
  RUN_OPTIONS,
  async (driver, flags) => {
    const backlog = { ...termsOf("run", flags), tasks: flags.tasks, label: flags.label };
    return replyFor(
      driver,
      await runBacklog(driver, backlog, { timeoutMs: flags.timeout ?? DEFAULT_WAIT_MS }),
    );
  },
);
