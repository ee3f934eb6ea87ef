import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { DRIVER } from "../driver/tables.ts";
import { GATE } from "./tables.ts";

/** A branch's name can be used again: in another repository, or after its task was merged. */
const OTHER_WORK = `SELECT report FROM driver_tasks CROSS JOIN driver_seats
  WHERE task_id = driver_tasks.id AND branch = ?1
    AND (lower(slug) != lower(?2) OR (state = 'finished' AND until = 'merge' AND pr_number IS NOT NULL))`;

/**
 * Gives a test for the workers that were briefed to develop the branch, since workers share one git identity.
 * A worker that was released and enlisted again has a new record, so its terminal and its name count too.
 */
export function authorTest(
  ledger: Ledger,
  branch: string,
  slug: string | undefined,
  alsoWorker?: number,
): (worker: Worker) => boolean {
  const sql = `SELECT * FROM workers WHERE id IN (
    SELECT worker_id FROM attempts
    WHERE branch = ?1 AND role LIKE '%developer%' AND coalesce(report, '') NOT IN (${OTHER_WORK})
    UNION SELECT ?3
  )`;
  const authors = ledger
    .use(GATE)
    .use(DRIVER)
    .all<Worker>(sql, branch, slug ?? null, alsoWorker ?? null);
  return ({ socket, terminal_id, name }) =>
    authors.some(
      (each) => each.socket === socket && (each.terminal_id === terminal_id || each.name === name),
    );
}

/** The last brief of one role on a branch. */
export function latestOn(ledger: Ledger, branch: string, role: string): Attempt | undefined {
  const sql = "SELECT * FROM attempts WHERE branch = ? AND role = ? ORDER BY id DESC LIMIT 1";
  return ledger.use(GATE).get(sql, branch, role);
}
