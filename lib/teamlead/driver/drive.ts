import { caught, Fault } from "../../cli/fault.ts";
import { SETTLE_MS } from "../../crew/outcome.ts";
import { type Standing, subjectOf } from "../../crew/tracker.ts";
import { needsLead } from "../../crew/turn-wait.ts";
import { watch } from "../../crew/watch.ts";
import { briefSeat } from "./briefing.ts";
import { nothingSeen, positionOf, type Seen } from "./evidence.ts";
import { type Job, reload, withTask } from "./job.ts";
import { withHold } from "./release.ts";
import { isResetDue, noteResets, resumeAfterReset } from "./reset.ts";
import { openFix } from "./stages.ts";
import { dueSeats, type Position, type SeatView, stateOf } from "./state.ts";

/** Long enough for the watcher to tell a rest from a stall that an earlier command saw begin. */
const LOOK_MS = SETTLE_MS + 500;
/** A worker seals its report a moment before its turn ends. Even a command that does not wait allows for that. */
export const TURN_END_MS = 10_000;
const SLOWEST_POLL_MS = 10_000;

const isUndecided = ({ outcome, sight }: Standing): boolean =>
  outcome === "resting" || (outcome === "working" && sight?.status === "blocked");

function watchSeats(
  job: Job,
  { seats }: Position,
  timeoutMs: number,
  wakes: (all: Standing[]) => boolean,
): Promise<Standing[]> {
  const subjects = seats
    .filter(({ inFlight }) => inFlight)
    .map(({ worker, attempt }) => subjectOf(worker, attempt, true));
  if (subjects.length === 0) return Promise.resolve([]);
  return watch(job.crew, subjects, { timeoutMs, wakes }).then(({ standings }) => standings);
}

/** Looks at the workers once, or for a moment where one look cannot decide. */
export async function lookNow(job: Job): Promise<Seen> {
  const standings = await watchSeats(job, positionOf(job), LOOK_MS, (all) => !all.some(isUndecided));
  return { ...nothingSeen(), standings };
}

/** Takes every step that needs no judgement and no waiting. */
async function proceed(job: Job, seen: Seen, resumed: Set<number>): Promise<Position> {
  const tried = new Set<number>();
  // Our line may still sit in the composer, and then gets its Enter.
  const needsResuming = ({ seat, inFlight, attempt }: SeatView): boolean =>
    inFlight && !attempt?.started_at && !resumed.has(seat.id);
  for (;;) {
    const position = await withHold(job, positionOf(job, seen));
    if (job.task.state !== "open") return position;
    if (stateOf(position) === "repair") {
      openFix(job, position);
      job.remarks.fixing = position.hold?.reason;
      continue;
    }
    noteResets(job, position);
    if (await resumeAfterReset(job, position)) continue;
    const due = [...dueSeats(position), ...position.seats.filter(needsResuming)].filter(
      ({ seat }) => !tried.has(seat.id),
    );
    if (due.length === 0) return position;
    await Promise.all(
      due.map(async (view) => {
        const { id } = view.seat;
        tried.add(id);
        resumed.add(id);
        const failure = await caught(() => briefSeat(job, position.stage, view));
        if (failure instanceof Fault) seen.faults.set(id, failure);
        else seen.faults.delete(id);
      }),
    );
  }
}

async function awaitChange(job: Job, position: Position, timeoutMs: number): Promise<Standing[]> {
  const endsWait = (standing: Standing): boolean => {
    const { outcome, attempt } = standing;
    if (outcome !== "out_of_quota" || !job.flags["for-reset"]) return needsLead(standing);
    // A limit that the position does not know of yet has to be noted first.
    return position.seats.some(
      ({ seat, limit }) => seat.report === attempt?.report && (!limit || isResetDue(seat)),
    );
  };
  return await watchSeats(job, position, timeoutMs, (all) => {
    job.clock();
    reload(job);
    return job.task.state !== "open" || all.some(endsWait);
  });
}

/** Drives the task until the lead is needed or the time is up, and gives where it then stands. */
export async function drive(job: Job, timeoutMs: number): Promise<Position> {
  const seen = nothingSeen();
  const resumed = new Set<number>();
  let hasLooked = false;
  let idleSince = job.clock();
  for (;;) {
    const position = await withTask(job, () => proceed(job, seen, resumed));
    if (stateOf(position) !== "working") return position;
    const awaitsTurnEnd = dueSeats(position).length > 0;
    const left = Math.max(timeoutMs, awaitsTurnEnd ? TURN_END_MS : 0) - job.clock();
    if (!position.seats.some(({ inFlight }) => inFlight)) {
      if (left <= 0) return position;
      const pause = Math.min(50 + (job.clock() - idleSince) / 5, awaitsTurnEnd ? LOOK_MS : SLOWEST_POLL_MS);
      await Bun.sleep(Math.min(left, pause));
      continue;
    }
    if (left <= 0 && hasLooked) return position;
    const patience = awaitsTurnEnd ? Math.min(left, LOOK_MS) : left;
    seen.standings = left > 0 ? await awaitChange(job, position, patience) : (await lookNow(job)).standings;
    hasLooked = true;
    idleSince = job.clock();
  }
}
