import type { Worker } from "../../ledger/workers.ts";
import { quotasOf } from "../../quota/quota.ts";
import { measureTeam } from "../seating/measure.ts";
import type { DriverContext, TaskContext } from "./context.ts";
import { type Seat, seatsOf } from "./tables.ts";

/** Measures those that have had a brief since their last reading. A worker's failure leaves its figure unknown. */
export async function measure(driver: DriverContext, workers: Worker[]): Promise<void> {
  const due = workers.filter(({ id }) => !driver.measured.has(id));
  if (due.length === 0) return;
  const { agents } = await measureTeam(driver.crew, due);
  for (const { id, name } of due) if (!agents[name]?.skipped && !agents[name]?.error) driver.measured.add(id);
}

export function headroomOf({ crew }: DriverContext, worker: Worker): number | null {
  return quotasOf(crew, [worker])[0]?.pct ?? null;
}

/** A seat's cost is its worker's headroom before its brief, less that before the next one or at the task's end. */
export async function recordHeadroom(
  context: TaskContext,
  workers: Worker[],
  beginning?: Seat,
): Promise<void> {
  const { ledger } = context.crew;
  await measure(context, workers);
  for (const worker of workers.filter(({ id }) => context.measured.has(id))) {
    const pct = headroomOf(context, worker);
    const ended = seatsOf(ledger, context.task).filter(
      (seat) => seat.worker_id === worker.id && seat.id !== beginning?.id && seat.headroom_before !== null,
    );
    for (const seat of ended)
      ledger.update("driver_seats", seat, { headroom_after: seat.headroom_after ?? pct });
    if (beginning) ledger.update("driver_seats", beginning, { headroom_before: pct });
  }
}
