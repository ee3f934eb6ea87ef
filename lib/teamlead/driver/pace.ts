import { type Fault, isOneOf } from "../../util/fault.ts";
import { scaled } from "../../util/time-scale.ts";
import { dueVacancies, exitOf, stateOf, type TaskSnapshot } from "./state.ts";

// How soon a task is stepped again when nothing announces a change.

const TURN_END_POLL_MS = 1500;
/** For checks and for a turn in the merge queue, which are read from disk. */
const DISK_POLL_MS = 500;
const RELEASE_POLL_MS = 10_000;
/** For a seat's timeout and the end of a spent quota. */
const SEAT_POLL_MS = 5000;
/** For what a person may do on the forge: merge, review or comment. */
const PERSON_POLL_MS = 30_000;
const FIRST_RETRY_MS = 2000;
const SLOWEST_RETRY_MS = 300_000;

/** Eager at first, and slower the longer nothing has changed. */
export function backOff(unchangedMs: number, slowestMs: number): number {
  return Math.min(50 + unchangedMs / 5, slowestMs);
}

/** How long to wait before trying a brief again. A blocked screen is cheap to check; a failed setup or clear is not. */
export function retryPause(fault: Fault | undefined): number {
  const isCheap = isOneOf(
    fault?.code,
    "setup_running",
    "agent_busy",
    "agent_blocked",
    "composer_occupied",
    "worker_gone",
  );
  return !fault || isCheap ? 0 : SLOWEST_RETRY_MS;
}

/** Whether a brief is waiting only for a setup, or for a worker to end its turn. */
export function isAboutToBrief(snapshot: TaskSnapshot, isTurnEnding: boolean): boolean {
  const isHeld = snapshot.seats.some(({ seat, state }) => seat.state === "held" && state === "waiting");
  const isSeatable = dueVacancies(snapshot).some(
    ({ seat, state }) => state === "vacant" && (!seat.ready || (isTurnEnding && seat.lack === "busy")),
  );
  return isHeld || isSeatable;
}

export function pauseAfter(snapshot: TaskSnapshot, unchangedMs: number, failures: number): number {
  const { task, stage, seats, release } = snapshot;
  const state = stateOf(snapshot);
  if (failures > 0) return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), SLOWEST_RETRY_MS);
  if (isAboutToBrief(snapshot, false)) return backOff(unchangedMs, TURN_END_POLL_MS);
  if (seats.some(({ fault, worker }) => fault && !worker)) return SEAT_POLL_MS;
  if (seats.some(({ seat, inFlight }) => seat.state === "held" && !inFlight)) return TURN_END_POLL_MS;
  if (stage.kind === "release" && exitOf(state) === 4)
    return backOff(unchangedMs, release?.checksLog || release?.isBehind ? DISK_POLL_MS : RELEASE_POLL_MS);
  const asksForge = task.pr_number || stage.kind === "release" || stage.opened_at === null;
  return asksForge ? scaled(PERSON_POLL_MS) : SEAT_POLL_MS;
}
