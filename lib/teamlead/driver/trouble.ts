import { loadRepoSettings } from "../../config/repo.ts";
import { recover, statusNow } from "../../crew/mod.ts";
import { identityOf } from "../../git/repository.ts";
import { closeAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { UNDATED_MS } from "../../quota/banner.ts";
import { quotasOf } from "../../quota/quota.ts";
import { span } from "../../util/span.ts";
import { hasSuccessor } from "../pool/staffing.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import type { DriverContext, TaskContext } from "./context.ts";
import { type LiveEvidence, viewOf } from "./evidence.ts";
import { type Circumstances, type Remedy, remedyFor } from "./remedy.ts";
import { type Move, replaceSeats, stopAndSave } from "./retry.ts";
import { type Assessment, isTrouble, type SeatedView, type SeatView, type TaskSnapshot } from "./state.ts";

/** Brings workers back as `task recover` does. Gives whether all of them run again. */
export async function bringBack({ crew }: DriverContext, only: Worker[]): Promise<boolean> {
  const recoveries = await recover(crew, {
    only,
    yes: false,
    writable: [worktreeRoot()],
    isWanted: () => true,
  });
  return (
    recoveries.length === only.length && recoveries.every(({ state }) => state !== "lost" && state !== "gone")
  );
}

function resetOf({ crew }: TaskContext, worker: Worker): number {
  const { pct, tightest } = quotasOf(crew, [worker])[0] ?? {};
  // If the reset has passed by the time the banner is first seen, there is nothing to wait for.
  return pct === 0 ? (tightest?.resetsAt ?? Date.now() + UNDATED_MS) : Date.now();
}

/** Whether the seat waits for the lead and no longer needs its worker. */
export function parksWithoutWorker({ seat, state }: SeatView): boolean {
  return seat.state === "held" && (state === "question" || state === "bad_report" || seat.ending !== null);
}

/** Stores what the pool and later commands must know of each held seat, and frees the workers that are done. */
export function noteSeats(context: TaskContext, { seats, fault }: TaskSnapshot): void {
  for (const view of seats) {
    const { seat, worker, state, limit, attempt } = view;
    if (seat.state !== "held" || !worker) continue;
    const stuck = isTrouble(state) || fault !== undefined;
    const isAtWork = attempt && !stuck && !limit;
    const since = seat.stuck || seat.resets_at !== null ? Date.now() : attempt?.opened_at;
    context.crew.ledger.update("driver_seats", seat, {
      state: state === "reported" || parksWithoutWorker(view) ? "done" : "held",
      stuck: Number(stuck),
      working_since: isAtWork ? (seat.working_since ?? since) : null,
      resets_at: seat.resets_at ?? (limit ? resetOf(context, worker) : null),
    });
  }
}

async function giveUp(
  context: TaskContext,
  view: SeatedView,
  { seatTimeoutMs }: Circumstances,
): Promise<void> {
  const { ledger } = context.crew;
  const { seat, attempt, state, reason, screen, failure } = view;
  await stopAndSave(context, view);
  const ending: Assessment = isTrouble(state)
    ? { state, reason: `${reason}, for the second time`, screen, failure }
    : {
        state: "timed_out",
        reason: `It was stopped after ${span(seatTimeoutMs)} with no report, for the second time`,
      };
  ledger.transaction(() => {
    closeAttempt(ledger, attempt, "abandoned");
    ledger.update("driver_seats", seat, { ending: JSON.stringify(ending) });
  });
}

/** Gives whether it changed anything. */
async function apply(
  context: TaskContext,
  snapshot: TaskSnapshot,
  view: SeatedView,
  remedy: Remedy,
  circumstances: Circumstances,
): Promise<boolean> {
  const { seat, worker, failure, state } = view;
  const { retries, timeouts } = seat;
  const replace = (cause: string, move: Partial<Move> = {}): Promise<void> =>
    replaceSeats(context, snapshot, [{ view, cause, ...move, used: { retries, timeouts, ...move.used } }]);
  const retried = { retries: retries + 1 };
  if (remedy === "hand_on" && !(await hasSuccessor(context, seat, worker))) return false;
  if (remedy === "hand_on") await replace("its quota was spent", { changesHands: true });
  if (remedy === "resume") await replace("its quota is back");
  if (remedy === "time_out")
    await replace("it ran out of time", { changesHands: true, used: { timeouts: timeouts + 1 } });
  if (remedy === "retry")
    await replace(`it had ${state}`, { changesHands: failure?.remedy === "hand_on", used: retried });
  if (remedy === "give_up") await giveUp(context, view, circumstances);
  if (remedy === "recover") {
    if (await bringBack(context, [worker])) context.crew.ledger.update("driver_seats", seat, retried);
    else await replace("its worker was gone", { changesHands: true, used: retried });
  }
  return true;
}

/** Applies the first remedy that is due. Gives whether the snapshot is out of date. */
export async function mendTrouble(
  context: TaskContext,
  snapshot: TaskSnapshot,
  live: LiveEvidence,
): Promise<boolean> {
  const { task, stage, seats } = snapshot;
  if (!seats.some(({ seat }) => seat.state === "held")) return false;
  const seatTimeoutMs = loadRepoSettings(identityOf(task.checkout)).seat_timeout_s * 1000;
  const circumstances = { isAutomatic: task.run_id !== null, seatTimeoutMs, now: Date.now() };
  for (const view of seats) {
    const { seat, worker, attempt, inFlight } = view;
    const remedy = remedyFor(view, circumstances);
    if (!worker || !remedy) continue;
    const others = live.statuses.filter((status) => status.worker.id !== worker.id);
    // The last look may be from before another command's remedy.
    if (inFlight)
      live.statuses = [...others, ...(await statusNow(context.crew, [{ worker, attempt }], true))];
    const now = { ...viewOf(context, stage, seat, live), worker };
    if (remedyFor(now, circumstances) !== remedy) return true;
    if (!(await apply(context, snapshot, now, remedy, circumstances))) continue;
    live.statuses = others;
    live.faults.delete(seat.id);
    return true;
  }
  return false;
}
