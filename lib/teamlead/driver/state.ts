import type { Failure } from "../../agents/failure.ts";
import type { Limit } from "../../agents/limit.ts";
import type { Report } from "../../briefs/report.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Fault, FaultRecord } from "../../util/fault.ts";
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
  "timed_out",
  "question",
  "bad_report",
  "too_few_workers",
] as const;

type Trouble = (typeof TROUBLES)[number];
type SeatState = Trouble | "vacant" | "waiting" | "working" | "reported";

/** A seat, and what the evidence says of it. */
export interface SeatView {
  seat: Seat;
  /** Undefined while the seat is vacant. */
  worker: Worker | undefined;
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

export type SeatedView = SeatView & { worker: Worker };

export type Assessment = Pick<SeatView, "state"> & Partial<SeatView>;

export type TaskState =
  | Trouble
  | Exclude<ReleaseStatus["state"], "clear" | "pending">
  | "queued"
  | "dependency_unmet"
  | "stopped"
  | "error"
  | "amended"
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
  /** The dependencies that a queued task waits for. */
  awaits: Task[];
  /** The amendments that no developer has been given. */
  amendments: string[];
  /** Why its last step failed. */
  fault?: Fault;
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

export function developerIn({ seats }: Pick<TaskSnapshot, "seats">): SeatView | undefined {
  return seats.find(({ seat }) => seat.role === "developer");
}

/** The seats that should get a worker now. A developer comes after the design note and the test plan. */
export function dueVacancies({ task, stage, seats, amendments }: TaskSnapshot): SeatView[] {
  const isOutdated = stage.kind === "verify" && amendments.length > 0;
  if (task.stopped || stage.opened_at === null || isOutdated) return [];
  const isPrepared = seats.every(({ seat, state }) => gates(seat) || state === "reported");
  return seats.filter(({ seat }) => seat.state === "vacant" && (seat.role !== "developer" || isPrepared));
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

/** The `--id` of the task's position. It changes with every decision, since each adds a seat or opens a release. */
export function idOf({ seats, stage }: TaskSnapshot): string {
  return stage.kind === "release"
    ? `release-${stage.id}`
    : String(Math.max(...seats.map(({ seat }) => seat.id)));
}

/** The position's id plus a digest of its reports, so it also changes when a report arrives or is rewritten. */
export function markOf(snapshot: TaskSnapshot): string {
  return `${idOf(snapshot)} ${digest(...snapshot.seats.map(({ text }) => text ?? ""))}`;
}

export function countedFixes({ task, fixes }: TaskSnapshot): number {
  return fixes - task.free_fixes;
}

function queuedState({ task, awaits }: TaskSnapshot): TaskState {
  if (awaits.some(({ state }) => state !== "open")) return "dependency_unmet";
  return task.unapproved ? "needs_approval" : "queued";
}

/** Whether an amendment has to go to a developer now. It waits for turns that are under way, and for dialogs. */
function isAmended(snapshot: TaskSnapshot): boolean {
  if (snapshot.amendments.length === 0) return false;
  const developer = developerIn(snapshot);
  const isAtRest = ["reported", "question", "bad_report", "stalled", "failed"].includes(
    developer?.state ?? "",
  );
  if (developer) return isAtRest || Boolean(developer.seat.ending);
  return !snapshot.seats.some(
    ({ state, attempt }) => attempt && ["waiting", "working", "blocked"].includes(state),
  );
}

export function stateOf(snapshot: TaskSnapshot): TaskState {
  const { task, stage, seats, release } = snapshot;
  if (task.state !== "open") return task.state;
  if (snapshot.fault) return "error";
  if (release?.state === "merged" || release?.state === "merged_red") return release.state;
  if (task.stopped) return "stopped";
  if (stage.opened_at === null) return queuedState(snapshot);
  if (!task.merged_sha && isAmended(snapshot)) return "amended";
  const needsApproval = snapshot.sensitive?.needsApproval && !task.read_only;
  if (needsApproval && stage.kind === "release") return "needs_approval";
  const isSpent = countedFixes(snapshot) >= task.max_fixes;
  if (release?.state === "repair") return isSpent ? "fix_limit" : "repair";
  if (release && release.state !== "clear" && release.state !== "pending") return release.state;
  const trouble = troubled(snapshot)?.state;
  if (trouble && isTrouble(trouble)) return trouble;
  if (stage.kind === "release" || seats.some(({ state }) => state !== "reported")) return "working";
  if (findingsOf(seats, "blocking").length > 0) return isSpent ? "fix_limit" : "findings";
  if (stage.kind !== "verify") return "built";
  return needsApproval ? "needs_approval" : "verified";
}

/** The task goes on without anybody's decision. */
export function isUnderWay(state: TaskState): boolean {
  return ["queued", "working", "repair", "amended"].includes(state);
}

const AT_A_DECISION = [
  "built",
  "findings",
  "verified",
  "pr_open",
  "branch_ready",
  "merged",
  "finished",
  "abandoned",
];

/** 4: under way. 0: where the usual course brings it. 3: an exception, which needs the lead or a person. */
export function exitOf(state: TaskState): number {
  return isUnderWay(state) ? 4 : AT_A_DECISION.includes(state) ? 0 : 3;
}
