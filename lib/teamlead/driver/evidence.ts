import { excerpt } from "../../agents/rows.ts";
import {
  type Assignment,
  completeIfReported,
  reportOf,
  statusNow,
  type WorkerStatus,
} from "../../crew/mod.ts";
import { attemptForReport, deliveryOf } from "../../ledger/attempts.ts";
import { workerById } from "../../ledger/workers.ts";
import { type Fault, isOneOf } from "../../util/fault.ts";
import { acceptedText, returnedBefore } from "../reports/store.ts";
import { pendingAmendments } from "../steering/decisions.ts";
import { sensitiveAt } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import { assessReport } from "./reports.ts";
import { type Assessment, rankOf, type SeatView, type TaskSnapshot } from "./state.ts";
import { type Lack, type Seat, type Stage, seatsOf, stagesOf, unmergedDependencies } from "./tables.ts";

/** What this command has found out for itself: its last look at the workers, and why a seat's brief did not go out. */
export interface LiveEvidence {
  statuses: WorkerStatus[];
  faults: Map<number, Fault>;
}

const LACKS: Record<Lack, string> = {
  busy: "The workers that may take it are busy",
  stuck: "The workers that may take it wait for a person or a decision",
  spent: "The workers that may take it have no quota to spare",
  nobody:
    "No running worker may take it: an author never judges, and the last one that is no author never develops",
  second_judge: "Verification needs two workers that are no authors, and only one is running",
};

/** Whether a spent quota is waited for, or returned to the lead. */
const waitsForQuota = ({ flags, task }: TaskContext): boolean => Boolean(flags["for-reset"] || task.run_id);

function ofVacancy(context: TaskContext, { lack }: Seat, fault: Fault | undefined): Assessment {
  if (fault)
    return fault.code === "setup_running" ? { state: "vacant", reason: fault.message } : fromFault(fault);
  const passes = !lack || lack === "busy" || lack === "stuck" || (lack === "spent" && waitsForQuota(context));
  return { state: passes ? "vacant" : "too_few_workers", reason: lack ? LACKS[lack] : undefined };
}

function fromFault(fault: Fault): Assessment {
  if (fault.code === "agent_blocked") return { state: "blocked", dialog: String(fault.details.dialog) };
  if (fault.code === "worker_gone") return { state: "gone", reason: fault.message };
  if (isOneOf(fault.code, "agent_busy", "setup_running")) return { state: "waiting", reason: fault.message };
  return { state: "undelivered", fault: fault.toJSON(), isResting: true };
}

function fromStatus(context: TaskContext, status: WorkerStatus | undefined): Assessment {
  const { outcome, dialog, limit, failure, report, observed } = status ?? {};
  switch (outcome) {
    case "blocked":
      return { state: outcome, dialog };
    case "out_of_quota":
      return {
        state: waitsForQuota(context) ? "working" : outcome,
        reason: limit?.banner,
        limit,
        isResting: true,
      };
    case "failed":
      return { state: outcome, reason: failure?.message, failure, isResting: true };
    case "gone":
      return { state: outcome, reason: "Its agent is no longer running" };
    case "stalled":
    case "unsealed": {
      const lack = report ? "a report that lacks its closing line" : "no report";
      const screen = excerpt(observed?.view.transcript ?? [], 12);
      return { state: "stalled", reason: `It came to rest with ${lack}`, screen, isResting: true };
    }
    default:
      return { state: "working", isResting: outcome === "resting" };
  }
}

export function viewOf(context: TaskContext, stage: Stage, seat: Seat, live?: LiveEvidence): SeatView {
  const { ledger } = context.crew;
  const worker = workerById(ledger, seat.worker_id);
  const attempt = attemptForReport(ledger, seat.report);
  const known = { seat, worker, attempt, inFlight: false };
  const fault = live?.faults.get(seat.id);
  if (!worker) return { ...known, ...ofVacancy(context, seat, fault) };
  if (seat.ending) return { ...known, ...JSON.parse(seat.ending), isResting: true };
  const status = live?.statuses.find((each) => each.attempt?.id === attempt?.id);
  const isIn = completeIfReported(ledger, attempt) || acceptedText(ledger, attempt) !== undefined;
  const hasStopped = status?.outcome === "stalled" || status?.outcome === "unsealed";
  const isUnanswered = !isIn && hasStopped && returnedBefore(ledger, attempt).length > 0;
  if (attempt && (isIn || isUnanswered)) {
    const assessed = assessReport(context, stage, { seat, worker, attempt, isUnanswered });
    return { ...known, ...assessed, ...(fault && assessed.reportDue && fromFault(fault)) };
  }
  if (worker.retired_at) return { ...known, state: "gone", reason: "It no longer serves this lead" };
  // A completed report that is no longer whole is being rewritten, so its worker is followed again.
  const isRewriting = attempt?.state === "completed" && reportOf(attempt);
  if (attempt && attempt.state !== "open" && !isRewriting) {
    const reason =
      attempt.state === "completed" ? "Its report has been deleted" : `Its brief was ${attempt.state}`;
    return { ...known, state: "stalled", reason, isResting: true };
  }
  if (fault) return { ...known, ...fromFault(fault) };
  const sent = attempt && deliveryOf(ledger, attempt)?.state;
  if (sent !== "confirmed" && sent !== "unconfirmed") return { ...known, state: "waiting" };
  return { ...known, inFlight: true, ...fromStatus(context, status) };
}

/** A stage's seats in their order, without those that were briefed again or handed on. A release has none. */
export function viewsOf(context: TaskContext, stage: Stage, live?: LiveEvidence): SeatView[] {
  if (stage.kind === "release") return [];
  const all = seatsOf(context.crew.ledger, context.task);
  return all
    .filter(({ id, stage_id }) => stage_id === stage.id && !all.some(({ replaces }) => replaces === id))
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map((seat) => viewOf(context, stage, seat, live));
}

/** The seats of the latest stage of one of these kinds. */
export function latestViews(context: TaskContext, ...kinds: Stage["kind"][]): SeatView[] {
  const stage = stagesOf(context.crew.ledger, context.task).findLast(({ kind }) => kinds.includes(kind));
  return stage ? viewsOf(context, stage) : [];
}

/** Where the task stands by the ledger, the reports and `live`. It asks neither Herdr nor the forge. */
export function snapshotOf(context: TaskContext, live?: LiveEvidence): TaskSnapshot {
  const stages = stagesOf(context.crew.ledger, context.task);
  const stage = stages.at(-1) as Stage;
  const isJudged = stage.kind === "verify" || stage.kind === "release";
  return {
    task: context.task,
    stage,
    fixes: stages.filter(({ kind }) => kind === "fix").length,
    seats: viewsOf(context, stage, live),
    sensitive: isJudged ? sensitiveAt(context.crew.ledger, context.task.checkout, stage.sha) : undefined,
    release: stage.hold ? JSON.parse(stage.hold) : undefined,
    awaits: stage.opened_at === null ? unmergedDependencies(context.crew.ledger, context.task) : [],
    amendments: pendingAmendments(context.crew.ledger, context.task),
  };
}

export function assignmentsOf({ seats }: TaskSnapshot): Assignment[] {
  return seats.flatMap(({ inFlight, worker, attempt }) => (inFlight && worker ? { worker, attempt } : []));
}

/** Looks at the task's workers once, or for a moment where one look cannot decide. */
export async function lookNow(context: TaskContext): Promise<LiveEvidence> {
  return {
    statuses: await statusNow(context.crew, assignmentsOf(snapshotOf(context)), true),
    faults: new Map(),
  };
}
