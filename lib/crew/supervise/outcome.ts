import type { View } from "../../agents/view.ts";
import type { ReportFile } from "../../briefs/report-file.ts";
import type { HerdrStatus } from "../../herdr/schemas.ts";
import { scaled } from "../../util/time-scale.ts";

export type Outcome =
  /** The report is sealed, or unsealed with its closing line on screen. */
  | "complete"
  /** The report is quiet and the worker at rest, but nothing says that it is whole. */
  | "unsealed"
  /** A turn that owes no report is over. */
  | "settled"
  | "blocked"
  | "out_of_quota"
  | "gone"
  | "stalled"
  | "working"
  /** At rest, but not yet for long enough to mean anything. */
  | "resting";

export interface Evidence {
  report: ReportFile | undefined;
  /** How long the report has been unchanged. */
  quietMs: number;
  sealOnScreen: boolean;
  /** Undefined when the worker is gone. */
  seen: { status: HerdrStatus; view: View } | undefined;
  /** How long the worker has been at rest, or blocked. */
  restingMs: number;
  blockedMs: number;
  owesReport: boolean;
  turnBegan: boolean;
}

export const SETTLE_MS = 1000;
/** A writer can pause for some seconds in the middle of a report. */
export const QUIET_MS = scaled(5000);
export const STALL_MS = scaled(20_000);
/** Two reads this far apart confirm a dialog. */
export const BLOCKED_MS = 60;

/** Files decide, Herdr hints. */
export function judge(evidence: Evidence): Outcome {
  const { report, seen, restingMs } = evidence;
  if (report?.sealed) return "complete";
  if (!seen) return "gone";
  const { status, view } = seen;
  if (view.limit && !view.working) return "out_of_quota";
  if (status === "blocked" && (view.dialog !== null || view.composer === null)) {
    return evidence.blockedMs >= BLOCKED_MS ? "blocked" : "working";
  }
  if (view.background || (status === "working" && restingMs < SETTLE_MS)) return "working";
  if (restingMs < SETTLE_MS) return "resting";
  // Herdr can be stuck on working for minutes, so a screen that stands still is enough for what follows.
  if (report && evidence.owesReport) {
    if (evidence.quietMs < QUIET_MS) return "resting";
    return evidence.sealOnScreen ? "complete" : "unsealed";
  }
  if (!evidence.owesReport && evidence.turnBegan && (status !== "working" || restingMs >= STALL_MS))
    return "settled";
  if (restingMs >= STALL_MS) return "stalled";
  return status === "working" ? "working" : "resting";
}
