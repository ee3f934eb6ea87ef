import type { TaskContext } from "./context.ts";
import { isInRepository } from "./naming.ts";
import type { Stage, Task } from "./tables.ts";

// Releases into one base of one repository take turns, so that only one at a time is checked against its tip.

/** A release that no command has looked at for this long does not hold the others up. */
const ABSENT_MS = 60_000;

const QUEUE = `SELECT driver_tasks.* FROM driver_tasks CROSS JOIN driver_stages ON task_id = driver_tasks.id
  WHERE state = 'open' AND NOT stopped AND base = ? AND queued_at IS NOT NULL AND seen_at > ?
    AND driver_stages.id = (SELECT max(id) FROM driver_stages WHERE task_id = driver_tasks.id)
  ORDER BY queued_at, driver_stages.id`;

/** Takes a place at the end of the queue, or keeps the one that the release has. Gives the head, unless it is that. */
export function joinQueue({ crew: { ledger }, task }: TaskContext, stage: Stage): string | undefined {
  const now = Date.now();
  const sinceSeen = now - (stage.seen_at ?? 0);
  if (stage.queued_at === null || sinceSeen >= ABSENT_MS)
    ledger.update("driver_stages", stage, { queued_at: now, seen_at: now });
  else if (sinceSeen > ABSENT_MS / 6) ledger.update("driver_stages", stage, { seen_at: now });
  const first = ledger
    .all<Task>(QUEUE, task.base, now - ABSENT_MS)
    .find((other) => other.slug === task.slug || isInRepository(other, task.checkout));
  return first?.id === task.id ? undefined : first?.name;
}

export function leaveQueue({ crew }: TaskContext, stage: Stage): void {
  crew.ledger.update("driver_stages", stage, { queued_at: null });
}
