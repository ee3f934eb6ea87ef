import { existsSync } from "node:fs";
import type { Reply } from "../../cli/command.ts";
import { Fault } from "../../cli/fault.ts";
import { until } from "../../cli/until.ts";
import { lookAtAll } from "../../crew/look.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { TURN_END_MS } from "./drive.ts";
import { positionOf } from "./evidence.ts";
import { gauge } from "./gauge.ts";
import { type Job, taskLine, withTask } from "./job.ts";
import { withHold } from "./release.ts";
import { writeRoundLog } from "./round-log.ts";
import { type Position, stateOf } from "./state.ts";
import { closeTask, reservations, type Seat, seatsOf, type Task } from "./tables.ts";
import { type Tidied, tidy } from "./tidy.ts";

function workersOf({ crew }: Job, seats: Seat[]): Worker[] {
  const ids = new Set(seats.map(({ worker_id }) => worker_id));
  return [...ids].flatMap((id) => workerById(crew.ledger, id) ?? []).filter(({ retired_at }) => !retired_at);
}

/** Those of the task's workers that are still in a turn, and that no other task has taken since. */
async function stillAtWork(job: Job, patienceMs: number): Promise<Worker[]> {
  const reserved = reservations(job.crew.ledger);
  const workers = workersOf(job, seatsOf(job.crew.ledger, job.task)).filter(
    ({ id }) => (reserved.get(id) ?? job.task.id) === job.task.id,
  );
  let busy: Worker[] = [];
  await until(patienceMs, async () => {
    const sights = await lookAtAll(job.crew, workers);
    busy = sights.flatMap((sight) =>
      sight &&
      (sight.view.working ||
        sight.status === "blocked" ||
        (!sight.profile.checked && sight.status === "working"))
        ? sight.worker
        : [],
    );
    return busy.length === 0;
  });
  return busy;
}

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
  const inUse = new Map(
    busy.map(({ id, name }) => [seats.findLast(({ worker_id }) => worker_id === id)?.worktree, name]),
  );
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
  return { json, exit: kept.length > 0 ? 1 : 0 };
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
