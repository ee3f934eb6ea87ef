import type { Ledger } from "../../ledger/ledger.ts";
import { isInRepository } from "../driver/naming.ts";
import type { Task } from "../driver/tables.ts";

/** So many parked tasks with no finished one between them point to a cause that they share. */
const PARKED_IN_A_ROW = 3;

const RED_BASES = `SELECT driver_tasks.* FROM driver_tasks CROSS JOIN driver_needs ON task_id = driver_tasks.id
  WHERE driver_tasks.state = 'open' AND base = ? AND met_at IS NULL
    AND driver_needs.state IN ('base_red', 'merged_red')`;

/** A task that was never started, or that waits only for a person's approval, has not gone wrong. */
const PARKED = `SELECT name FROM driver_tasks CROSS JOIN driver_needs ON task_id = driver_tasks.id
  WHERE run_id = ?1 AND met_at IS NULL
    AND driver_needs.state NOT IN ('needs_approval', 'review_required', 'dependency_unmet', 'too_few_workers')
    AND raised_at > (SELECT coalesce(max(closed_at), 0) FROM driver_tasks WHERE run_id = ?1 AND state = 'finished')`;

/** Why a run may not begin this task now, if there is a reason. */
export function whyNoStarts(ledger: Ledger, task: Task): string | undefined {
  if (!task.run_id) return undefined;
  const red = ledger.all<Task>(RED_BASES, task.base).find((other) => isInRepository(other, task.checkout));
  if (red) return `No task is started while ${task.base} is red: see ${red.name}`;
  const parked = ledger.all<Task>(PARKED, task.run_id).map(({ name }) => name);
  if (parked.length < PARKED_IN_A_ROW) return undefined;
  return `No task is started while these, parked in a row, all wait: ${parked.join(", ")}`;
}
