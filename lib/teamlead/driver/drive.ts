import { needsLead, SETTLE_MS, subjectOf, type WorkerStatus, watch } from "../../crew/mod.ts";
import { caught, Fault } from "../../util/fault.ts";
import { briefSeat } from "./briefing.ts";
import { reload, type TaskContext, withTask } from "./context.ts";
import { nothingSeen, type Seen, snapshotOf } from "./evidence.ts";
import { withReleaseStatus } from "./release.ts";
import { isResetDue, noteResets, resumeAfterReset } from "./reset.ts";
import { openFix } from "./stages.ts";
import { dueSeats, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";

/** Long enough for the watcher to tell a rest from a stall that an earlier command saw begin. */
const LOOK_MS = SETTLE_MS + 500;
/** A worker seals its report a moment before its turn ends. Even a command that does not wait allows for that. */
export const TURN_END_MS = 10_000;
const SLOWEST_POLL_MS = 10_000;

const isUndecided = ({ outcome, observed }: WorkerStatus): boolean =>
  outcome === "resting" || (outcome === "working" && observed?.status === "blocked");

function watchSeats(
  context: TaskContext,
  { seats }: TaskSnapshot,
  timeoutMs: number,
  wakes: (all: WorkerStatus[]) => boolean,
): Promise<WorkerStatus[]> {
  const subjects = seats
    .filter(({ inFlight }) => inFlight)
    .map(({ worker, attempt }) => subjectOf(worker, attempt, true));
  if (subjects.length === 0) return Promise.resolve([]);
  return watch(context.crew, subjects, { timeoutMs, wakes }).then(({ standings }) => standings);
}

/** Looks at the workers once, or for a moment where one look cannot decide. */
export async function lookNow(context: TaskContext): Promise<Seen> {
  const standings = await watchSeats(context, snapshotOf(context), LOOK_MS, (all) => !all.some(isUndecided));
  return { ...nothingSeen(), standings };
}

/** Takes every step that needs no judgement and no waiting. */
async function proceed(context: TaskContext, seen: Seen, resumed: Set<number>): Promise<TaskSnapshot> {
  const tried = new Set<number>();
  // Our line may still sit in the composer, and then gets its Enter.
  const needsResuming = ({ seat, inFlight, attempt }: SeatView): boolean =>
    inFlight && !attempt?.started_at && !resumed.has(seat.id);
  for (;;) {
    const snapshot = await withReleaseStatus(context, snapshotOf(context, seen));
    if (context.task.state !== "open") return snapshot;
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
        if (failure instanceof Fault) seen.faults.set(id, failure);
        else seen.faults.delete(id);
      }),
    );
  }
}

async function awaitChange(
  context: TaskContext,
  snapshot: TaskSnapshot,
  timeoutMs: number,
): Promise<WorkerStatus[]> {
  const endsWait = (standing: WorkerStatus): boolean => {
    const { outcome, attempt } = standing;
    if (outcome !== "out_of_quota" || !context.flags["for-reset"]) return needsLead(standing);
    // A limit that the position does not know of yet has to be noted first.
    return snapshot.seats.some(
      ({ seat, limit }) => seat.report === attempt?.report && (!limit || isResetDue(seat)),
    );
  };
  return await watchSeats(context, snapshot, timeoutMs, (all) => {
    context.clock();
    reload(context);
    return context.task.state !== "open" || all.some(endsWait);
  });
}

/** Drives the task until the lead is needed or the time is up, and gives where it then stands. */
export async function drive(context: TaskContext, timeoutMs: number): Promise<TaskSnapshot> {
  const seen = nothingSeen();
  const resumed = new Set<number>();
  let hasLooked = false;
  let idleSince = context.clock();
  for (;;) {
    const snapshot = await withTask(context, () => proceed(context, seen, resumed));
    if (stateOf(snapshot) !== "working") return snapshot;
    const awaitsTurnEnd = dueSeats(snapshot).length > 0;
    const left = Math.max(timeoutMs, awaitsTurnEnd ? TURN_END_MS : 0) - context.clock();
    if (!snapshot.seats.some(({ inFlight }) => inFlight)) {
      if (left <= 0) return snapshot;
      const pause = Math.min(
        50 + (context.clock() - idleSince) / 5,
        awaitsTurnEnd ? LOOK_MS : SLOWEST_POLL_MS,
      );
      await Bun.sleep(Math.min(left, pause));
      continue;
    }
    if (left <= 0 && hasLooked) return snapshot;
    const patience = awaitsTurnEnd ? Math.min(left, LOOK_MS) : left;
    seen.standings =
      left > 0 ? await awaitChange(context, snapshot, patience) : (await lookNow(context)).standings;
    hasLooked = true;
    idleSince = context.clock();
  }
}
