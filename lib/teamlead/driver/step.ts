import { caught, Fault } from "../../util/fault.ts";
import { noteLandings } from "../backlog/landings.ts";
import { briefSeat, prepareSeat } from "./briefing.ts";
import type { TaskContext } from "./context.ts";
import { type LiveEvidence, snapshotOf } from "./evidence.ts";
import { endTask, isDone } from "./finish.ts";
import { recordNeed } from "./needs.ts";
import { NO_NOTES } from "./notes.ts";
import { retryPause } from "./pace.ts";
import { withReleaseStatus } from "./release.ts";
import { acceptReports } from "./reports.ts";
import { replaceSeats } from "./retry.ts";
import { openFix, openNextStage } from "./stages.ts";
import { developerIn, dueVacancies, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";
import { mendTrouble, noteSeats, parksWithoutWorker } from "./trouble.ts";

/** What a command remembers of one task from step to step. */
export interface StepMemory extends LiveEvidence {
  /** The seats whose delivery it has begun or taken up. */
  resumed: Set<number>;
  /** When each seat whose setup or brief failed is tried again. */
  retryAt: Map<number, number>;
}

const NOT_PUSHED = "its commit was not pushed";

async function takeUpAmendment(context: TaskContext, snapshot: TaskSnapshot): Promise<void> {
  const view = developerIn(snapshot);
  if (!view?.worker || view.state === "reported") return openFix(context, snapshot);
  await replaceSeats(context, snapshot, [
    { view: { ...view, worker: view.worker }, cause: "the task was amended" },
  ]);
}

/** Opens the next stage. If the developer forgot to push, it is briefed once more instead. */
async function goOnFromReports(context: TaskContext, snapshot: TaskSnapshot): Promise<boolean> {
  const result = await caught(() => openNextStage(context, snapshot, NO_NOTES));
  if (!(result instanceof Fault)) return result;
  const view = developerIn(snapshot);
  if (result.code !== "not_pushed" || !view?.worker || view.seat.cause === NOT_PUSHED) throw result;
  const move = {
    view: { ...view, worker: view.worker },
    cause: NOT_PUSHED,
    used: { retries: view.seat.retries },
  };
  await replaceSeats(context, snapshot, [move], { ...NO_NOTES, all: String(result.details.note) });
  return true;
}

/** Takes a decision that needs no judgement. In a run, that includes those that a lead would take with `task next`. */
async function decide(context: TaskContext, snapshot: TaskSnapshot): Promise<boolean> {
  const state = stateOf(snapshot);
  if (state === "amended") await takeUpAmendment(context, snapshot);
  else if (state === "repair") {
    openFix(context, snapshot);
    context.remarks.fixing = snapshot.release?.reason;
  } else if (state === "dependency_unmet") return await noteLandings(context, snapshot.awaits);
  else if (context.task.run_id && ["built", "findings", "verified"].includes(state))
    return await goOnFromReports(context, snapshot);
  else return false;
  return true;
}

/** Sets up the worktrees of vacant seats, and briefs the workers of held ones. Gives whether it tried any. */
async function serveSeats(
  context: TaskContext,
  snapshot: TaskSnapshot,
  memory: StepMemory,
  tried: Set<number>,
): Promise<boolean> {
  // Our line may still sit in the composer, and then gets its Enter.
  const needsResuming = ({ seat, inFlight, attempt }: SeatView): boolean =>
    inFlight && !attempt?.started_at && !memory.resumed.has(seat.id);
  const isOwedBrief = (view: SeatView): boolean =>
    view.seat.state === "held" &&
    (view.state === "waiting" || memory.faults.has(view.seat.id) || needsResuming(view));
  const due = [
    ...dueVacancies(snapshot).filter(({ seat }) => !seat.ready),
    ...snapshot.seats.filter(isOwedBrief),
  ].filter(({ seat }) => !tried.has(seat.id) && Date.now() >= (memory.retryAt.get(seat.id) ?? 0));
  await Promise.all(
    due.map(async (view) => {
      const { seat, worker } = view;
      tried.add(seat.id);
      if (worker) memory.resumed.add(seat.id);
      const failure = await caught(() =>
        worker
          ? briefSeat(context, snapshot.stage, { ...view, worker })
          : prepareSeat(context, snapshot.stage, seat),
      );
      if (failure instanceof Fault) memory.faults.set(seat.id, failure);
      else memory.faults.delete(seat.id);
      memory.retryAt.set(seat.id, Date.now() + retryPause(failure ?? undefined));
    }),
  );
  return due.length > 0;
}

/**
 * Takes a task as far as it goes with no judgement and no waiting, and gives where it then stands. Every verb that
 * drives tasks does it through this. The caller holds the task.
 */
export async function step(context: TaskContext, memory: StepMemory): Promise<TaskSnapshot> {
  const { task } = context;
  const tried = new Set<number>();
  for (;;) {
    const seen = snapshotOf(context, memory);
    if (task.state === "open") {
      await acceptReports(context, seen);
      // The need is stored before the worker is free, since it may be what stops new starts.
      if (seen.seats.some(parksWithoutWorker)) await recordNeed(context, seen);
      noteSeats(context, seen);
    }
    const snapshot = task.stopped
      ? seen
      : await withReleaseStatus(context, seen, seen.amendments.length === 0);
    if (task.run_id && task.outcome === null && isDone(snapshot))
      await endTask(context, snapshot, "finished");
    if (task.state !== "open" || task.stopped || isDone(snapshot)) return snapshot;
    const hasMoved =
      (await decide(context, snapshot)) ||
      (await mendTrouble(context, snapshot, memory)) ||
      (await serveSeats(context, snapshot, memory, tried));
    if (!hasMoved) return snapshot;
  }
}
