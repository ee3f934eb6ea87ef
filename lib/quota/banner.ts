import type { Limit } from "../agents/limit.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Subscriber } from "./account.ts";
import type { Reading } from "./reading.ts";
import { parseReset, ROUNDING_MS } from "./reset-time.ts";
import { QUOTA } from "./store.ts";

/** How long an account counts as spent after a banner that names no reset time. */
export const UNDATED_MS = 3_600_000;
const LOOK_BACK_MS = 12 * 3_600_000;
const ONE_MODEL = /(?:hit your|^) ?(Opus|Sonnet|Haiku|Fable)\b[\w ]{0,12} limit/;

/** When a banner's limit resets. We may first see it after that, so "3pm" is read from when the work was handed out. */
function resetOfBanner({ resets }: Limit, briefedAt: number, now: number): number | null {
  const isClockTime = /\d:\d\d|\d ?[ap]m\b/i.test(resets ?? "");
  return parseReset(resets, isClockTime ? Math.max(briefedAt, now - LOOK_BACK_MS) : now);
}

/** Records that the worker's account is spent. A banner that stays on screen counts from its first sighting. */
export function recordBanner(
  ledger: Ledger,
  { worker, account }: Subscriber,
  limit: Limit,
  now = Date.now(),
): void {
  const attempt = latestAttempt(ledger, worker);
  const resetsAt = resetOfBanner(limit, attempt?.state === "open" ? attempt.opened_at : now, now);
  const model = ONE_MODEL.exec(limit.banner)?.[1];
  const label = `${model ?? "Usage"} limit reached`;
  const reading: Reading = {
    label,
    usedPct: 100,
    resets: limit.resets,
    resetsAt,
    model,
    source: "limit-banner",
    at: now,
  };
  ledger.use(QUOTA).run(
    `INSERT INTO quota_banners VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
     SET account = excluded.account, sighting = excluded.sighting, reading = excluded.reading, holds_until = excluded.holds_until
     WHERE sighting != excluded.sighting OR account != excluded.account`,
    worker.id,
    account,
    `${attempt?.id} ${limit.resets}`,
    JSON.stringify(reading),
    resetsAt === null ? now + UNDATED_MS : resetsAt + ROUNDING_MS,
  );
}

export function forgetBanner(ledger: Ledger, worker: Worker): void {
  ledger.use(QUOTA).run("DELETE FROM quota_banners WHERE worker_id = ?", worker.id);
}

export function holdingBanners(ledger: Ledger, account: string, now: number): Reading[] {
  const sql = "SELECT reading FROM quota_banners WHERE account = ? AND holds_until > ?";
  return ledger
    .use(QUOTA)
    .all<{ reading: string }>(sql, account, now)
    .map(({ reading }) => JSON.parse(reading));
}
