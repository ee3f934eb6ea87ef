import { UNDATED_MS } from "../../quota/banner.ts";
import { quotasOf } from "../../quota/quota.ts";
import type { TaskContext } from "./context.ts";
import { briefAgain } from "./retry.ts";
import type { TaskSnapshot } from "./state.ts";
import type { Seat } from "./tables.ts";

/** A CLI that continues by itself does so within this long of the reset. */
const GRACE_MS = 60_000;

/** Stores when each spent seat's quota comes back. The watcher has recorded its banner. */
export function noteResets({ crew }: TaskContext, { seats }: TaskSnapshot): void {
  for (const { seat, worker, limit } of seats) {
    if (!limit || seat.resets_at !== null) continue;
    const { pct, tightest } = quotasOf(crew, [worker])[0] ?? {};
    // A banner that is first seen after its reset spends nothing.
    const resets_at = pct === 0 ? (tightest?.resetsAt ?? Date.now() + UNDATED_MS) : Date.now();
    crew.ledger.update("driver_seats", seat, { resets_at });
  }
}

export function isResetDue({ resets_at }: Seat): boolean {
  return resets_at !== null && Date.now() > resets_at + GRACE_MS;
}

/** Briefs a worker again that has sat out its limit. Gives whether there was one. */
export async function resumeAfterReset(context: TaskContext, snapshot: TaskSnapshot): Promise<boolean> {
  const view =
    context.flags["for-reset"] && snapshot.seats.find(({ seat, limit }) => limit && isResetDue(seat));
  if (view) await briefAgain(context, snapshot, view);
  return Boolean(view);
}
