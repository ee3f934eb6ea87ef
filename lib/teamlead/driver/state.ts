import type { Failure } from "../../agents/failure.ts";
import type { Limit } from "../../agents/limit.ts";
import type { Report } from "../../briefs/report.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { FaultRecord } from "../../util/fault.ts";
import { digest } from "../../util/text.ts";
import type { Judged } from "../gate/relabels.ts";
import type { ReleaseStatus } from "../release/release.ts";
import type { SensitiveRecord } from "../weakened/record.ts";
import type { Seat, Stage, Task } from "./tables.ts";

/** Why a seat needs the lead, the most pressing first. */
const TROUBLES = [
  "blocked",
  "out_of_quota",
  "failed",
  "gone",
  "undelivered",
  "stalled",
  "question",
  "bad_report",
] as const;

type Trouble = (typeof TROUBLES)[number];
type SeatState = Trouble | "waiting" | "working" | "reported";

/** A seat, and what the evidence says of it. */
export interface SeatView {
  seat: Seat;
  worker: Worker;
  state: SeatState;
  attempt: Attempt | undefined;
  /** Its brief is out and no report is in. */
  inFlight: boolean;
  /** The worker was seen at rest, so the seat can be briefed again. */
  isResting?: boolean;
  /** With the lead's labels in place of the worker's. */
  report?: Omit<Report, "findings"> & { findings: Judged[] };
  text?: string;
  /** It waits for its report to be sent back or accepted, and not for a brief. */
  reportDue?: "written" | "unanswered";
  reason?: string;
  dialog?: string;
  screen?: string;
  limit?: Limit | null;
  failure?: Failure;
  fault?: FaultRecord;
}

export type Assessment = Pick<SeatView, "state"> & Partial<SeatView>;

type TaskState =
  | Trouble
  | Exclude<ReleaseStatus["state"], "clear" | "pending">
  | "working"
  | "built"
  | "findings"
  | "fix_limit"
  | "needs_approval"
  | "verified"
  | "finished"
  | "abandoned";

/** All that is known of a task at one moment. */
export interface TaskSnapshot {
  task: Task;
  stage: Stage;
  /** The fix rounds so far. */
  fixes: number;
  seats: SeatView[];
  /** What is sensitive in the commit that is being verified or released. */
  sensitive?: SensitiveRecord;
  release?: ReleaseStatus;
}

const ORDER = ["reviewer A", "tester A", "developer", "reviewer", "tester"];

export function rankOf({ role, mode }: Seat): number {
  return ORDER.findIndex((entry) => entry === `${role} ${mode}` || entry === role);
}

export function isTrouble(state: string): state is Trouble {
  return TROUBLES.some((trouble) => trouble === state);
}

export function troubled({ seats }: TaskSnapshot): SeatView | undefined {
  return TROUBLES.flatMap((trouble) => seats.filter(({ state }) => state === trouble))[0];
}

/** A worker holds one seat at a time, and developing comes after what precedes them. */
export function dueSeats({ seats }: TaskSnapshot): SeatView[] {
  const holdsBack = (other: SeatView, { seat }: SeatView): boolean => {
    const sharesWorker = other.seat.worker_id === seat.worker_id;
    const isOwed = rankOf(other.seat) < rankOf(seat) && other.state !== "reported";
    const follows = sharesWorker || seat.role === "developer";
    return (sharesWorker && other.inFlight) || (isOwed && follows);
  };
  return seats.filter((view) => view.state === "waiting" && !seats.some((other) => holdsBack(other, view)));
}

/** Design notes and test plans gate nothing. */
export function gates({ mode }: Seat): boolean {
  return mode !== "A";
}

/** The findings of one label, each in full and under the role that raised it. */
export function findingsOf(seats: SeatView[], wanted: "blocking" | "advisory"): string[] {
  return seats.flatMap(({ seat, report }) => {
    if (!report || !gates(seat)) return [];
    const found = report.findings.filter(({ label }) => label === wanted).map(({ text }) => text);
    const unmet = wanted === "blocking" ? report.unmet.map((text) => `Criterion not met: ${text}`) : [];
    return [...found, ...unmet].map((text) => `- From the ${seat.role}: ${text}`);
  });
}

/** Changes with every decision, since each one adds a seat or opens a release. */
export function idOf({ seats, stage }: TaskSnapshot): string {
  return stage.kind === "release"
    ? `release-${stage.id}`
    : String(Math.max(...seats.map(({ seat }) => seat.id)));
}

/** Changes also when a report comes in or is rewritten. */
export function markOf(snapshot: TaskSnapshot): string {
  return `${idOf(snapshot)} ${digest(...snapshot.seats.map(({ text }) => text ?? ""))}`;
}

export function stateOf(snapshot: TaskSnapshot): TaskState {
  const { task, stage, fixes, seats, release } = snapshot;
  if (task.state !== "open") return task.state;
  if (release?.state === "merged" || release?.state === "merged_red") return release.state;
  const needsApproval = snapshot.sensitive?.needsApproval && !task.read_only;
  if (needsApproval && stage.kind === "release") return "needs_approval";
  const isSpent = fixes >= task.max_fixes;
  if (release?.state === "repair") return isSpent ? "fix_limit" : "repair";
  if (release && release.state !== "clear" && release.state !== "pending") return release.state;
  const trouble = troubled(snapshot)?.state;
  if (trouble && isTrouble(trouble)) return trouble;
  if (stage.kind === "release" || seats.some(({ state }) => state !== "reported")) return "working";
  if (findingsOf(seats, "blocking").length > 0) return isSpent ? "fix_limit" : "findings";
  if (stage.kind !== "verify") return "built";
  return needsApproval ? "needs_approval" : "verified";
}

export function exitOf(state: TaskState): number {
  if (state === "working" || state === "repair") return 4;
  return isTrouble(state) ||
    [
      "fix_limit",
      "needs_approval",
      "gate_shut",
      "review_required",
      "merge_refused",
      "base_red",
      "no_evidence",
      "merged_red",
    ].includes(state)
    ? 3
    : 0;
}
