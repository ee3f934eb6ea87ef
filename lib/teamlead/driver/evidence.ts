import { excerpt } from "../../agents/rows.ts";
import type { Fault } from "../../cli/fault.ts";
import { reportOf } from "../../crew/brief.ts";
import type { Standing } from "../../crew/tracker.ts";
import { type Attempt, attemptForReport, closeAttempt } from "../../ledger/attempts.ts";
import { deliveryOf } from "../../ledger/deliveries.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import type { Job } from "./job.ts";
import { readSeatReport } from "./reports.ts";
import { type Assessment, type Position, rankOf, type SeatView } from "./state.ts";
import { type Seat, type Stage, seatsOf, stagesOf } from "./tables.ts";

/** What this command has seen for itself: the watcher's last look, and why a seat's brief did not go out. */
export interface Seen {
  standings: Standing[];
  faults: Map<number, Fault>;
}

export const nothingSeen = (): Seen => ({ standings: [], faults: new Map() });

function fromFault(fault: Fault): Assessment {
  if (fault.code === "agent_blocked") return { state: "blocked", dialog: String(fault.details.dialog) };
  if (fault.code === "worker_gone") return { state: "gone", reason: fault.message };
  if (fault.code === "agent_busy") return { state: "waiting", reason: fault.message };
  return { state: "undelivered", fault: fault.toJSON(), isResting: true };
}

function fromStanding({ flags }: Job, standing: Standing | undefined): Assessment {
  const view = standing?.sight?.view;
  switch (standing?.outcome) {
    case "blocked":
      return { state: "blocked", dialog: view?.dialog ?? excerpt(view?.lines ?? []) };
    case "out_of_quota":
      return {
        state: flags["for-reset"] ? "working" : "out_of_quota",
        reason: view?.limit?.banner,
        limit: view?.limit,
        isResting: true,
      };
    case "gone":
      return { state: "gone", reason: "Its agent is no longer running" };
    case "stalled":
    case "unsealed": {
      const lack = standing.file ? "a report that lacks its closing line" : "no report";
      const screen = excerpt(view?.transcript ?? [], 12);
      return { state: "stalled", reason: `It came to rest with ${lack}`, screen, isResting: true };
    }
    default:
      return { state: "working", isResting: standing?.outcome === "resting" };
  }
}

function hasReport({ crew }: Job, attempt: Attempt | undefined): boolean {
  const file = attempt && reportOf(attempt);
  if (file?.sealed) closeAttempt(crew.ledger, attempt, "completed");
  return file !== undefined && (file.sealed || attempt?.state === "completed");
}

export function viewOf(job: Job, stage: Stage, seat: Seat, seen: Seen = nothingSeen()): SeatView {
  const { ledger } = job.crew;
  const worker = workerById(ledger, seat.worker_id) as Worker;
  const attempt = attemptForReport(ledger, seat.report);
  const known = { seat, worker, attempt, inFlight: false };
  if (hasReport(job, attempt)) return { ...known, ...readSeatReport(job, stage, seat) };
  if (worker.retired_at) return { ...known, state: "gone", reason: "It no longer serves this lead" };
  if (attempt && attempt.state !== "open") {
    const reason =
      attempt.state === "completed" ? "Its report has been deleted" : `Its brief was ${attempt.state}`;
    return { ...known, state: "stalled", reason, isResting: true };
  }
  const fault = seen.faults.get(seat.id);
  if (fault) return { ...known, ...fromFault(fault) };
  const sent = attempt && deliveryOf(ledger, attempt)?.state;
  if (sent !== "confirmed" && sent !== "unconfirmed") return { ...known, state: "waiting" };
  const standing = seen.standings.find((each) => each.attempt?.id === attempt?.id);
  return { ...known, inFlight: true, ...fromStanding(job, standing) };
}

/** A stage's seats in their order, without those that were briefed again or handed on. */
function viewsOf(job: Job, stage: Stage, seen?: Seen): SeatView[] {
  const all = seatsOf(job.crew.ledger, job.task);
  return all
    .filter(({ id, stage_id }) => stage_id === stage.id && !all.some(({ replaces }) => replaces === id))
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map((seat) => viewOf(job, stage, seat, seen));
}

/** The seats of the latest stage of one of these kinds. */
export function latestViews(job: Job, ...kinds: Stage["kind"][]): SeatView[] {
  const stage = stagesOf(job.crew.ledger, job.task).findLast(({ kind }) => kinds.includes(kind));
  return stage ? viewsOf(job, stage) : [];
}

/** Where the task stands by the ledger, the reports and `seen`. It asks neither Herdr nor GitHub. */
export function positionOf(job: Job, seen?: Seen): Position {
  const stages = stagesOf(job.crew.ledger, job.task);
  const stage = stages.at(-1) as Stage;
  return {
    task: job.task,
    stage,
    fixes: stages.filter(({ kind }) => kind === "fix").length,
    seats: viewsOf(job, stage, seen),
    hold: stage.hold ? JSON.parse(stage.hold) : undefined,
  };
}
