import { continuesByItself } from "../../agents/continuation.ts";
import { scaled } from "../../util/time-scale.ts";
import { isDisputed, type Observation } from "../observe/observe.ts";
import type { WrittenReport } from "./report.ts";

// The pure decisions about a worker: what it is doing, and what has become of its attempt.

/** What a worker is doing at one look, whatever it owes. */
export type Activity =
  "gone" | "starting" | "out_of_quota" | "blocked" | "working" | "failed" | "idle" | "unknown";

/** What has become of an attempt. This takes time into account, and the report. */
export type Outcome =
  /** The report is whole, or it lacks its closing line and the screen shows that line. */
  | "complete"
  /** The report is quiet and the worker at rest, but nothing says that it is whole. */
  | "unsealed"
  /** A turn that owes no report is over. */
  | "settled"
  | "blocked"
  | "out_of_quota"
  /** The CLI ended the turn with an error of its own. */
  | "failed"
  | "gone"
  /** The worker has been at rest for `STALL_MS` without the report that it owes, or without starting its turn. */
  | "stalled"
  | "working"
  /** At rest, but not yet for long enough to mean anything. */
  | "resting";

export interface Evidence {
  report: WrittenReport | undefined;
  /** How long the report has been unchanged. */
  quietMs: number;
  sealOnScreen: boolean;
  /** Undefined when the worker is gone. */
  observed: Observation | undefined;
  /** How long the worker has been at rest. */
  restingMs: number;
  /** False where a turn that simply ends is an answer too. */
  owesReport: boolean;
  /** False until the brief has arrived. An error on screen is then from an earlier turn. */
  wasSent: boolean;
  turnBegan: boolean;
  /** An earlier command has already recorded the attempt as completed. */
  wasCompleted: boolean;
  /** A person has cut its turn short, so coming to rest is no answer. */
  wasInterrupted?: boolean;
}

/** A rest shorter than this may be a pause between two steps of one turn. */
export const SETTLE_MS = 1000;
/** A writer can pause for some seconds in the middle of a report. */
export const QUIET_MS = scaled(5000);
export const STALL_MS = scaled(20_000);

export function activityOf(observed: Observation | undefined): Activity {
  if (!observed) return "gone";
  const { status, view, shell } = observed;
  if (view.limit && !view.working) return "out_of_quota";
  if (status === "blocked" && !isDisputed(status, view)) return "blocked";
  if (shell) return "starting";
  if (view.background) return "working";
  // Herdr can go on saying working after a turn has failed.
  if (view.failure) return "failed";
  if (status === "working") return status;
  return status === "unknown" ? status : "idle";
}

/** Why the worker may yet write to its folder with no new prompt, if there is a reason. */
export function whyMayWrite({ status, view }: Observation): string | undefined {
  if (view.dialog !== null) return "it shows a dialog";
  if (/working|blocked/.test(status) && !isDisputed(status, view)) return "it is still working";
  if (continuesByItself(view)) return "it will continue by itself at the reset";
  return view.background ? "a command that it started is still running" : undefined;
}

/** The report counts first, and the pane only where the report does not decide. */
export function outcomeOf(evidence: Evidence): Outcome {
  const { report, observed, restingMs, owesReport, wasCompleted } = evidence;
  if (report?.sealed || (report?.whole && owesReport)) return "complete";
  if (wasCompleted && !owesReport) return "settled";
  const activity = activityOf(observed);
  if (activity === "gone" || activity === "out_of_quota" || activity === "blocked") return activity;
  const unsettled = activity === "working" ? "working" : "resting";
  if (observed?.view.background || restingMs < SETTLE_MS) return unsettled;
  if (activity === "failed" && evidence.wasSent) return activity;
  if (evidence.wasInterrupted && activity !== "working") return "stalled";
  // Herdr can be stuck on working for minutes, so from here on a screen that stands still is enough.
  if (report && owesReport) {
    if (evidence.quietMs < QUIET_MS) return "resting";
    // After a completed report is rewritten, the closing line on screen is still the one from the first time.
    return evidence.sealOnScreen && !wasCompleted ? "complete" : "unsealed";
  }
  const isOverdue = restingMs >= STALL_MS;
  if (!owesReport && evidence.turnBegan && (activity !== "working" || isOverdue)) return "settled";
  return isOverdue ? "stalled" : unsettled;
}
