import type { Crew } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { quotasOf } from "../../quota/quota.ts";
import type { Seat } from "./tables.ts";

/**
 * A seat's cost is its worker's headroom before its brief, less that after its report. This stores the reading at
 * hand as both: the end of the worker's last seat, and the beginning of its next. A reading from before that last
 * seat says nothing about either, and they stay unknown.
 */
export function recordHeadroom(crew: Crew, worker: Worker, beginning?: Seat): void {
  const { ledger } = crew;
  const last = latestAttempt(ledger, worker);
  const { pct = null, tightest } = quotasOf(crew, [worker])[0] ?? {};
  if (!tightest || tightest.at < (last?.opened_at ?? 0)) return;
  const sql = "UPDATE driver_seats SET headroom_after = ? WHERE report = ? AND headroom_after IS NULL";
  if (last?.report !== beginning?.report) ledger.run(sql, pct, last?.report ?? null);
  if (beginning) ledger.update("driver_seats", beginning, { headroom_before: pct });
}
