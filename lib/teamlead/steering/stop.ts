import { caught, Fault, type FaultRecord } from "../../util/fault.ts";
import { summaryOf, type TaskSummary } from "../backlog/summary.ts";
import {
  type DriverFlags,
  onBehalfOf,
  refuseWorkersPane,
  type TaskContext,
  withTask,
} from "../driver/context.ts";
import { lookNow, snapshotOf } from "../driver/evidence.ts";
import { replaceSeats } from "../driver/retry.ts";
import type { SeatedView } from "../driver/state.ts";
import type { Task } from "../driver/tables.ts";

async function interrupt(context: TaskContext): Promise<void> {
  const snapshot = snapshotOf(context, await lookNow(context));
  const working = snapshot.seats.filter((view): view is SeatedView => view.inFlight);
  const moves = working.map((view) => ({
    view,
    cause: "the task had been stopped",
    interrupts: true,
    frees: true,
  }));
  await replaceSeats(context, snapshot, moves);
}

/**
 * Interrupts these tasks' workers, saves their edits, and seats no more until `task run` or `task next` goes on.
 * Each task stays its lead's.
 */
export async function stopTasks(
  flags: DriverFlags,
  tasks: Task[],
): Promise<{ stopped: TaskSummary[]; failures: (FaultRecord & { task: string })[] }> {
  const contexts = tasks.map((task): TaskContext => ({ ...onBehalfOf(task, flags), task }));
  if (contexts[0]) await refuseWorkersPane(contexts[0]);
  // All are marked first, so that no worker which is freed here goes to another of them.
  const open = contexts.filter(({ crew, task }) =>
    crew.ledger.updateIf("driver_tasks", task, { state: "open" }, { stopped: 1 }),
  );
  const failures = await Promise.all(
    open.map(async (context) => {
      const result = await caught(() => withTask(context, () => interrupt(context)));
      return result instanceof Fault ? [{ ...result.toJSON(), task: context.task.name }] : [];
    }),
  );
  return { stopped: open.map(({ crew, task }) => summaryOf(crew.ledger, task)), failures: failures.flat() };
}
