import { type Assignment, follow, needsLead, statusNow, type WorkerStatus } from "../../crew/mod.ts";
import { pauseForChecks } from "../../git/checks.ts";
import { caught, Fault } from "../../util/fault.ts";
import { scaled } from "../../util/time-scale.ts";
import { briefSeat } from "./briefing.ts";
import { reload, type TaskContext, withTask } from "./context.ts";
import { type LiveEvidence, snapshotOf } from "./evidence.ts";
import { withReleaseStatus } from "./release.ts";
import { acceptReports } from "./reports.ts";
import { isResetDue, noteResets, resumeAfterReset } from "./reset.ts";
import { openFix } from "./stages.ts";
import { dueSeats, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";

/** A worker seals its report a moment before its turn ends. Even a command that does not wait allows for that. */
export const TURN_END_MS = 10_000;
const TURN_END_POLL_MS = 1500;
const SLOWEST_POLL_MS = 10_000;
/** How often an open pull request is looked at while workers are busy, in case a person has merged it. */
const PULL_POLL_MS = 30_000;

const assignmentsOf = ({ seats }: TaskSnapshot): Assignment[] =>
  seats.flatMap(({ inFlight, worker, attempt }) => (inFlight ? { worker, attempt } : []));

/** Looks at the workers once, or for a moment where one look cannot decide. */
export async function lookNow(context: TaskContext): Promise<LiveEvidence> {
  return {
    statuses: await statusNow(context.crew, assignmentsOf(snapshotOf(context)), true),
    faults: new Map(),
  };
}

/** Takes every step that needs no judgement and no waiting. */
async function proceed(
  context: TaskContext,
  live: LiveEvidence,
  resumed: Set<number>,
): Promise<TaskSnapshot> {
  const tried = new Set<number>();
  // Our line may still sit in the composer, and then gets its Enter.
  const needsResuming = ({ seat, inFlight, attempt }: SeatView): boolean =>
    inFlight && !attempt?.started_at && !resumed.has(seat.id);
  for (;;) {
    const snapshot = await withReleaseStatus(context, snapshotOf(context, live), true);
    if (context.task.state !== "open" || stateOf(snapshot) === "merged") return snapshot;
    await acceptReports(context, snapshot);
    if (stateOf(snapshot) === "repair") {
      openFix(context, snapshot);
      context.remarks.fixing = snapshot.release?.reason;
      continue;
    }
    noteResets(context, snapshot);
    if (await resumeAfterReset(context, snapshot)) continue;
    const due = [...dueSeats(snapshot), ...snapshot.seats.filter(needsResuming)].filter(
      ({ seat }) => !tried.has(seat.id),
    );
    if (due.length === 0) return snapshot;
    await Promise.all(
      due.map(async (view) => {
        const { id } = view.seat;
        tried.add(id);
        resumed.add(id);
        const failure = await caught(() => briefSeat(context, snapshot.stage, view));
        if (failure instanceof Fault) live.faults.set(id, failure);
        else live.faults.delete(id);
      }),
    );
  }
}

/** Follows the seats whose briefs are out, until one needs attention or another command changes the task. */
async function awaitChange(
  context: TaskContext,
  snapshot: TaskSnapshot,
  timeoutMs: number,
): Promise<WorkerStatus[]> {
  const endsWait = (status: WorkerStatus): boolean => {
    const { outcome, attempt } = status;
    if (attempt?.state === "replaced") return true;
    if (outcome !== "out_of_quota" || !context.flags["for-reset"]) return needsLead(status);
    // With --for-reset, a limit ends this wait twice: to have its reset time stored, and when that time has come.
    return snapshot.seats.some(
      ({ seat, limit }) => seat.report === attempt?.report && (!limit || isResetDue(seat)),
    );
  };
  const until = (all: WorkerStatus[]): boolean => {
    // The clock takes a long gap between two readings for sleep, so it must be read now and then.
    context.clock();
    reload(context);
    return context.task.state !== "open" || all.some(endsWait);
  };
  return (await follow(context.crew, () => assignmentsOf(snapshot), { timeoutMs, until })).statuses;
}

/** Drives the task until the lead is needed or the time is up, and gives where it then stands. */
export async function drive(context: TaskContext, timeoutMs: number): Promise<TaskSnapshot> {
  const live: LiveEvidence = { statuses: [], faults: new Map() };
  const resumed = new Set<number>();
  let hasLooked = false;
  let idleSince = context.clock();
  for (;;) {
    const snapshot = await withTask(context, () => proceed(context, live, resumed));
    if (stateOf(snapshot) !== "working") return snapshot;
    const awaitsTurnEnd = dueSeats(snapshot).length > 0;
    const left = Math.max(timeoutMs, awaitsTurnEnd ? TURN_END_MS : 0) - context.clock();
    if (!snapshot.seats.some(({ inFlight }) => inFlight)) {
      if (left <= 0) return snapshot;
      const pause = Math.min(
        50 + (context.clock() - idleSince) / 5,
        awaitsTurnEnd ? TURN_END_POLL_MS : SLOWEST_POLL_MS,
      );
      await pauseForChecks(snapshot.release?.checksLog, Math.min(left, pause));
      continue;
    }
    if (left <= 0 && hasLooked) return snapshot;
    const patience = awaitsTurnEnd
      ? Math.min(left, TURN_END_POLL_MS)
      : context.task.pr_number
        ? Math.min(left, scaled(PULL_POLL_MS))
        : left;
    live.statuses =
      left > 0 ? await awaitChange(context, snapshot, patience) : (await lookNow(context)).statuses;
    hasLooked = true;
    idleSince = context.clock();
  }
}
