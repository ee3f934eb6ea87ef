import { existsSync } from "node:fs";
import type { Reply } from "../../cli/command.ts";
import { Fault } from "../../cli/fault.ts";
import { stillAtWork, workersOf } from "./at-work.ts";
import { TURN_END_MS } from "./drive.ts";
import { positionOf } from "./evidence.ts";
import { gauge } from "./gauge.ts";
import { type Job, taskLine, withTask } from "./job.ts";
import { withHold } from "./release.ts";
import { writeRoundLog } from "./round-log.ts";
import { type Position, stateOf } from "./state.ts";
import { closeTask, seatsOf, type Task } from "./tables.ts";
import { type Tidied, tidy } from "./tidy.ts";

function outcomeOf({ task, hold, stage }: Position, { deleted }: Tidied): string {
  if (task.state === "abandoned") return `abandoned; the branch ${task.branch} is kept`;
  if (hold?.state === "merged") return hold.reason ?? "merged";
  if (deleted.length > 0) return `${task.branch} has landed`;
  return `${stage.sha} is verified; ${task.pr_url ? `${task.pr_url} was left open` : `it is on the local branch ${task.branch} only`}`;
}

/** Closes the task first: what follows is derived from git, so a repeat takes up whatever is left of it. */
async function end(job: Job, position: Position, state: Task["state"], verb: string): Promise<Reply> {
  const { crew, task } = job;
  const seats = seatsOf(crew.ledger, task);
  const isOpen = task.state === "open";
  const busy = await stillAtWork(job, isOpen && state === "finished" ? TURN_END_MS : 0);
  if (isOpen)
    await gauge(
      job,
      workersOf(
        job,
        seats.filter((seat) => seat.headroom_before !== null && seat.headroom_after === null),
      ),
    );
  closeTask(crew.ledger, task, state);
  const inUse = new Map(busy.map(([{ worktree }, { name }]) => [worktree, name]));
  const worktrees = [...new Set(seats.map(({ worktree }) => worktree))].filter((path) => existsSync(path));
  const tidied = await tidy(job, worktrees, inUse);
  const outcome = outcomeOf(position, tidied);
  const { checkout, removed, deleted, kept } = tidied;
  const json = {
    task: task.name,
    state: task.state,
    outcome,
    checkout,
    removed: [...removed, ...deleted],
    kept: kept.length > 0 ? kept : undefined,
    ...writeRoundLog(job, outcome),
    next:
      kept.length > 0
        ? `Deal with what is kept, then: ${taskLine(job, verb, task.name)}`
        : "Nothing: the task is over",
  };
  // To keep work is part of abandoning, and falls short of finishing.
  return { json, exit: kept.length > 0 && task.state === "finished" ? 1 : 0 };
}

export function finish(job: Job): Promise<Reply> {
  return withTask(job, async () => {
    const { task } = job;
    const position = await withHold(job, positionOf(job));
    const state = stateOf(position);
    const isDone =
      ["merged", "pr_open", "finished", "abandoned"].includes(state) ||
      (state === "verified" && task.read_only);
    if (isDone) return await end(job, position, "finished", "finish");
    throw new Fault("not_finished", `The task ${task.name} is not done: its state is ${state}`, {
      next: taskLine(job, "wait", task.name),
    });
  });
}

export function abandon(job: Job): Promise<Reply> {
  return withTask(job, () => end(job, positionOf(job), "abandoned", "abandon"));
}
