import type { SeatView } from "./state.ts";

/** What the driver does about a seat by itself. `give_up` frees its worker and parks the task. */
export type Remedy = "retry" | "recover" | "hand_on" | "time_out" | "resume" | "give_up";

export interface Circumstances {
  /** The task belongs to a run, which returns to the lead only once the remedies are used up. */
  isAutomatic: boolean;
  seatTimeoutMs: number;
  now: number;
}

/** A CLI that continues by itself does so within this long of the reset. */
const RESET_GRACE_MS = 60_000;

export function isOverdue({ seat }: SeatView, { now, seatTimeoutMs }: Circumstances): boolean {
  return seat.working_since !== null && now - seat.working_since > seatTimeoutMs;
}

export function remedyFor(view: SeatView, circumstances: Circumstances): Remedy | undefined {
  const { seat, state, limit, failure } = view;
  const { isAutomatic, now } = circumstances;
  if (seat.state !== "held") return undefined;
  // It is `working` with a limit where the reset is waited for.
  if (state === "working" && limit) {
    if (seat.resets_at !== null && now > seat.resets_at + RESET_GRACE_MS) return "resume";
    return isAutomatic ? "hand_on" : undefined;
  }
  if (state === "working" || state === "waiting") {
    if (!isOverdue(view, circumstances)) return undefined;
    return seat.timeouts > 0 ? "give_up" : "time_out";
  }
  if (!isAutomatic || (state !== "stalled" && state !== "failed" && state !== "gone")) return undefined;
  // A worker that is signed out would fail every seat that it got, so it stays in this one until a person has come.
  if (failure?.remedy === "sign_in") return undefined;
  if (seat.retries > 0) return "give_up";
  return state === "gone" ? "recover" : "retry";
}
