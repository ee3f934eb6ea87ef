import { observeAll, whyMayWrite } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import type { TaskContext } from "./context.ts";
import { type Seat, seatsOf } from "./tables.ts";

export function workersOf({ crew }: TaskContext, seats: Seat[]): Worker[] {
  const ids = new Set(seats.map(({ worker_id }) => worker_id));
  return [...ids].flatMap((id) => workerById(crew.ledger, id) ?? []).filter(({ retired_at }) => !retired_at);
}

/** The seats whose worker may still write to the worktree, after waiting up to `patienceMs` for them to stop. */
export async function busySeats(context: TaskContext, patienceMs: number): Promise<[Seat, Worker][]> {
  const { crew, task } = context;
  // Skips workers that have since been given another task's seat.
  const isLatest = (seat: Seat, worker: Worker): boolean =>
    latestAttempt(crew.ledger, worker)?.report === seat.report;
  const held = seatsOf(crew.ledger, task).flatMap((seat) =>
    workersOf(context, [seat])
      .filter((worker) => isLatest(seat, worker))
      .map((worker): [Seat, Worker] => [seat, worker]),
  );
  if (held.length === 0) return [];
  let busy = held;
  await until(patienceMs, async () => {
    const observations = await observeAll(
      crew,
      held.map(([, worker]) => worker),
    );
    busy = held.filter(
      ([seat, worker], at) => observations[at] && whyMayWrite(observations[at]) && isLatest(seat, worker),
    );
    return busy.length === 0;
  });
  return busy;
}

/** Throws if a worker of an abandoned task may still be writing to its worktree, which a new task would reuse. */
export async function requireWorktreeFree(earlier: TaskContext): Promise<void> {
  const { worktree } = earlier.task;
  const [, worker] = (await busySeats(earlier, 0)).find(([seat]) => seat.worktree === worktree) ?? [];
  if (!worker) return;
  throw new Fault(
    "worktree_in_use",
    `${worker.name} may still write to "${worktree}" for an abandoned task`,
    {
      next: `Let its turn end, or have a person stop it in pane ${worker.pane_id}; then repeat the command`,
    },
  );
}
