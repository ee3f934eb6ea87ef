import { existsSync } from "node:fs";
import type { Reply } from "../../cli/command.ts";
import { Fault } from "../../util/fault.ts";
import { closeRunIfOver } from "../backlog/runs.ts";
import { measureTeam } from "../seating/measure.ts";
import { TURN_END_MS } from "../steps/accept-report.ts";
import { busySeats, workersOf } from "./at-work.ts";
import { ownTasks, type TaskContext, taskLine, withTask } from "./context.ts";
import { snapshotOf } from "./evidence.ts";
import { recordHeadroom } from "./headroom.ts";
import { withReleaseStatus } from "./release.ts";
import { writeRoundLog } from "./round-log.ts";
import { stateOf, type TaskSnapshot } from "./state.ts";
import { closeTask, heldSeats, type Seat, seatsOf, type Task } from "./tables.ts";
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

/** Whether nothing is left but to clean up. */
export function isDone(snapshot: TaskSnapshot): boolean {
  const state = stateOf(snapshot);
  return (
    ["merged", "pr_open", "branch_ready", "finished", "abandoned"].includes(state) ||
    (state === "verified" && Boolean(snapshot.task.read_only))
  );
}

/** Reads the quota for the round log. It opens a usage screen only when no other task could be briefing the worker. */
async function recordCosts(context: TaskContext, seats: Seat[]): Promise<void> {
  const { crew, task } = context;
  const held = heldSeats(crew.ledger);
  const workers = workersOf(
    context,
    seats.filter((seat) => seat.headroom_before !== null && seat.headroom_after === null),
  ).filter(({ id }) => !held.has(id));
  if (workers.length > 0 && !task.run_id && ownTasks(crew).length === 1) await measureTeam(crew, workers);
  for (const worker of workers) recordHeadroom(crew, worker);
}

/** Closes the task first: what follows is derived from git, so a repeat takes up whatever is left of it. */
export async function endTask(
  context: TaskContext,
  snapshot: TaskSnapshot,
  state: Task["state"],
): Promise<Tidied & ReturnType<typeof writeRoundLog>> {
  const { crew, task } = context;
  const seats = seatsOf(crew.ledger, task);
  const isOpen = task.state === "open";
  const busy = await busySeats(context, isOpen && state === "finished" ? TURN_END_MS : 0);
  if (isOpen) await recordCosts(context, seats);
  closeTask(crew.ledger, task, state);
  const inUse = new Map(busy.map(([{ worktree }, { name }]) => [worktree, name]));
  const worktrees = [...new Set(seats.map(({ worktree }) => worktree))].filter((path) => existsSync(path));
  const tidied = await tidy(context, worktrees, inUse);
  const outcome = outcomeOf(snapshot, tidied);
  const logged = writeRoundLog(context, outcome);
  crew.ledger.update("driver_tasks", task, { outcome, kept: JSON.stringify(tidied.kept) });
  await closeRunIfOver(crew, task);
  return { ...tidied, ...logged };
}

async function end(context: TaskContext, snapshot: TaskSnapshot, verb: "finish" | "abandon"): Promise<Reply> {
  const { task } = context;
  const ended = await endTask(context, snapshot, verb === "finish" ? "finished" : "abandoned");
  const { checkout, removed, deleted, kept, trash, log, findings } = ended;
  const goesOn = task.run_id && ownTasks(context.crew).some(({ run_id }) => run_id);
  const then = goesOn ? taskLine(context, "run") : "Nothing: the task is over";
  const json = {
    task: task.name,
    state: task.state,
    outcome: task.outcome,
    checkout,
    removed: [...removed, ...deleted],
    trash: trash.length > 0 ? trash : undefined,
    kept: kept.length > 0 ? kept : undefined,
    log,
    findings,
    next: kept.length > 0 ? `Deal with what is kept, then: ${taskLine(context, verb, task.name)}` : then,
  };
  // Work that had to be kept is expected after `abandon`, but is a failure for `finish`.
  return { json, exit: kept.length > 0 && task.state === "finished" ? 1 : 0 };
}

export function finish(context: TaskContext): Promise<Reply> {
  return withTask(context, async () => {
    const { task } = context;
    const snapshot = await withReleaseStatus(context, snapshotOf(context));
    if (isDone(snapshot) || task.merged_sha) return await end(context, snapshot, "finish");
    throw new Fault("not_finished", `The task ${task.name} is not done: its state is ${stateOf(snapshot)}`, {
      next: taskLine(context, "wait", task.name),
    });
  });
}

export function abandon(context: TaskContext): Promise<Reply> {
  return withTask(context, () => end(context, snapshotOf(context), "abandon"));
}
