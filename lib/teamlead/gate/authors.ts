import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { GATE } from "./tables.ts";

/**
 * Every worker that was briefed to develop the branch, since workers share one git identity. A worker that
 * was released and enlisted again has a new record, so its terminal and its name count too.
 */
export function authorsOf(ledger: Ledger, branch: string, alsoWorker: number | null = null): Worker[] {
  return ledger.use(GATE).all(
    `SELECT DISTINCT same.* FROM workers author CROSS JOIN workers same
     WHERE (author.id = ? OR author.id IN (SELECT worker_id FROM attempts WHERE branch = ? AND role LIKE '%developer%'))
       AND same.socket = author.socket AND (same.terminal_id = author.terminal_id OR same.name = author.name)`,
    alsoWorker,
    branch,
  );
}

/** The last brief of one role on a branch. */
export function latestOn(ledger: Ledger, branch: string, role: string): Attempt | undefined {
  const sql = "SELECT * FROM attempts WHERE branch = ? AND role = ? ORDER BY id DESC LIMIT 1";
  return ledger.use(GATE).get(sql, branch, role);
}
