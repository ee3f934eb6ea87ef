import { existsSync } from "node:fs";
import type { Reply } from "../../cli/command.ts";
import { Fault } from "../../util/fault.ts";
import { busySeats, workersOf } from "./at-work.ts";
import { type TaskContext, taskLine, withTask } from "./context.ts";
import { TURN_END_MS } from "./drive.ts";
import { snapshotOf } from "./evidence.ts";
import { recordHeadroom } from "./headroom.ts";
import { withReleaseStatus } from "./release.ts";
import { writeRoundLog } from "./round-log.ts";
import { stateOf, type TaskSnapshot } from "./state.ts";
import { closeTask, seatsOf, type Task } from "./tables.ts";
import { type Tidied, tidy } from "./tidy.ts";

function outcomeOf({ task, release, stage }: TaskSnapshot, { deleted }: Tidied): string {
  if (task.state === "abandoned") return `abandoned; the branch ${task.branch} is kept`;
  if (release?.state === "merged" || release?.state === "merged_red") return release.reason ?? "merged";
  if (deleted.length > 0) return `${task.branch} has landed`;
  const onBranch = task.read_only
    ? `it is on the local branch ${task.branch} only`
    : `${task.branch} is ready to merge`;
  return `${stage.sha} is verified; ${task.pr_url ? `${task.pr_url} was left open` : onBranch}`;
}

/** Closes the task first: what follows is derived from git, so a repeat takes up whatever is left of it. */
async function end(
  context: TaskContext,
  snapshot: TaskSnapshot,
  state: Task["state"],
  verb: string,
): Promise<Reply> {
  const { crew, task } = context;
  const seats = seatsOf(crew.ledger, task);
  const isOpen = task.state === "open";
  const busy = await busySeats(context, isOpen && state === "finished" ? TURN_END_MS : 0);
  if (isOpen)
    await recordHeadroom(
      context,
      workersOf(
        context,
        seats.filter((seat) => seat.headroom_before !== null && seat.headroom_after === null),
      ),
    );
  closeTask(crew.ledger, task, state);
  const inUse = new Map(busy.map(([{ worktree }, { name }]) => [worktree, name]));
  const worktrees = [...new Set(seats.map(({ worktree }) => worktree))].filter((path) => existsSync(path));
  const tidied = await tidy(context, worktrees, inUse);
  const outcome = outcomeOf(snapshot, tidied);
  const { checkout, removed, deleted, kept, trash } = tidied;
  const json = {
    task: task.name,
    state: task.state,
    outcome,
    checkout,
    removed: [...removed, ...deleted],
    trash: trash.length > 0 ? trash : undefined,
    kept: kept.length > 0 ? kept : undefined,
    ...writeRoundLog(context, outcome),
    next:
      kept.length > 0
        ? `Deal with what is kept, then: ${taskLine(context, verb, task.name)}`
        : "Nothing: the task is over",
  };
  // To keep work is part of abandoning, and falls short of finishing.
  return { json, exit: kept.length > 0 && task.state === "finished" ? 1 : 0 };
}

export function finish(context: TaskContext): Promise<Reply> {
  return withTask(context, async () => {
    const { task } = context;
    const snapshot = await withReleaseStatus(context, snapshotOf(context));
    const state = stateOf(snapshot);
    const isDone =
      ["merged", "merged_red", "pr_open", "branch_ready", "finished", "abandoned"].includes(state) ||
      (state === "verified" && task.read_only);
    if (isDone) return await end(context, snapshot, "finished", "finish");
    throw new Fault("not_finished", `The task ${task.name} is not done: its state is ${state}`, {
      next: taskLine(context, "wait", task.name),
    });
  });
}

export function abandon(context: TaskContext): Promise<Reply> {
  return withTask(context, () => end(context, snapshotOf(context), "abandoned", "abandon"));
}
