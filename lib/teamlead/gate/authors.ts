import { existsSync, readFileSync } from "node:fs";
import { identityOf } from "../../git/repository.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { DRIVER } from "../driver/tables.ts";
import { checkoutNamedIn } from "../steps/assignment.ts";
import { GATE } from "./tables.ts";

interface Branch {
  checkout: string;
  branch: string;
}

/** The briefs of a task that was merged say nothing about later work under the same branch name. */
const MERGED_WORK = `SELECT report FROM driver_tasks CROSS JOIN driver_seats
  WHERE task_id = driver_tasks.id AND branch = ?1 AND state = 'finished' AND until = 'merge' AND pr_number IS NOT NULL`;

/** The briefs for a branch in this repository, newest first. One that names no repository counts for all. */
function attemptsOn(
  ledger: Ledger,
  { checkout, branch }: Branch,
  condition: string,
  role: string,
): Attempt[] {
  const sql = `SELECT * FROM attempts WHERE branch = ?1 AND ${condition} ORDER BY id DESC`;
  const here = identityOf(checkout);
  const isHere = ({ brief }: Attempt): boolean => {
    const named = brief && existsSync(brief) ? checkoutNamedIn(readFileSync(brief, "utf8")) : undefined;
    return !named || !existsSync(named) || identityOf(named) === here;
  };
  return ledger.use(GATE).use(DRIVER).all<Attempt>(sql, branch, role).filter(isHere);
}

/**
 * Gives a test for the workers that were briefed to develop the branch, since workers share one git identity.
 * A worker that was released and enlisted again has a new record, so its terminal and its name count too.
 */
export function authorTest(ledger: Ledger, at: Branch, alsoWorker?: number): (worker: Worker) => boolean {
  const briefs = attemptsOn(
    ledger,
    at,
    `role LIKE ?2 AND coalesce(report, '') NOT IN (${MERGED_WORK})`,
    "%developer%",
  );
  const ids = new Set([...briefs.map(({ worker_id }) => worker_id), alsoWorker ?? null]);
  const authors = [...ids].flatMap((id) => workerById(ledger, id) ?? []);
  return ({ socket, terminal_id, name }) =>
    authors.some(
      (each) => each.socket === socket && (each.terminal_id === terminal_id || each.name === name),
    );
}

/** The last brief of one role on a branch. */
export function latestOn(ledger: Ledger, at: Branch, role: string): Attempt | undefined {
  return attemptsOn(ledger, at, "role = ?2", role)[0];
}
