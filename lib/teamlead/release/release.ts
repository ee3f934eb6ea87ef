import type { MergeMethod } from "../../config/repo.ts";
import { requireTip } from "../../forge/bases.ts";
import type {
  Change,
  ChangeStatus,
  ChangeText,
  Ci,
  Forge,
  Landing,
  Pull,
  ReviewRemark,
} from "../../forge/forge.ts";
import { TransientFault } from "../../forge/retry.ts";
import { checksOf } from "../../git/checks.ts";
import { commitOf } from "../../git/git.ts";
import { withLock } from "../../ledger/lock.ts";
import { head } from "../../util/text.ts";
import { BASE_CI_RED } from "../gate/checks.ts";
import type { Condition } from "../gate/decision.ts";
import { type Gate, runningChecksIn } from "../gate/gate.ts";

/** What the gate and the forge say of a release. `clear`: nothing stands in the way of its next step. */
export interface ReleaseStatus {
  state:
    | "clear"
    | "pending"
    | "repair"
    | "gate_shut"
    | "review_required"
    | "merge_refused"
    | "base_red"
    | "no_evidence"
    | "pr_open"
    | "branch_ready"
    | "merged"
    | "merged_red";
  reason?: string;
  /** The log of the checks that a pending release is waiting for. */
  checksLog?: string;
  /** Only a new report from the developer can open the gate. */
  isDevelopers?: boolean;
  /** With `repair`: the branch conflicts with the base, and the base's tip at which the driver found that. */
  isConflict?: boolean;
  conflictsAt?: string;
  /** With `repair`: the remarks on the pull request that the developer is to answer. */
  remarks?: ReviewRemark[];
  /** The requests for changes, or the awaited reviewers, that the operator may go on without. */
  waivable?: string[];
  /** It waits for a task that is ahead of it in the merge queue. */
  isBehind?: boolean;
  /** The base moved just before the merge, so the checks are due again. */
  hasBaseMoved?: boolean;
  /** It has stopped short of a merge that Drover could make. */
  canMerge?: boolean;
  /** The branch's commit that was merged, and the commit that this put on the base, where that is known. */
  merged?: ChangeStatus["merged"];
}

/** One verified commit on its way into the base. */
export interface Release {
  checkout: string;
  forge: Forge;
  change: Change;
  until: "pr" | "merge";
  method: MergeMethod;
  /** The change lands only while the base is still at `baseTip`. `ci` has just been read. */
  askGate(baseTip: string, ci?: Ci): Promise<ReleaseStatus>;
  /** What the open pull request's reviews hold the release for, if anything. */
  askReviews?(): Promise<ReleaseStatus | undefined>;
  /** Takes a place in the merge queue. Unless that is its head, gives the task that is. */
  joinQueue?(): string | undefined;
  /** The tip of the base that the commit was first checked against. */
  firstTip?: string | null;
  text(): ChangeText;
  notePull(pull: Pull): void;
}

const REASON_CHARACTERS = 2000;
const LANDING_PATIENCE_MS = 600_000;
const AFTER_LANDING = {
  landed: "merged",
  base_moved: "pending",
  queued: "pending",
  conflict: "repair",
  refused: "merge_refused",
} as const satisfies Record<Landing["state"], ReleaseStatus["state"]>;

function withLog({ reason, log }: { reason: string; log?: string }): string {
  return log ? `${reason}\n\n${log.replace(/^/gm, "    ")}` : reason;
}

function shutBy(unmet: Condition[]): ReleaseStatus {
  const isMendable = ({ name, log }: Condition): boolean =>
    name === "checks" || name === "merge" || (name === "ci" && log !== undefined);
  const red = unmet.find(({ name }) => name === "base");
  if (red) return { state: "base_red", reason: withLog(red) };
  if (unmet.every(isMendable))
    return {
      state: "repair",
      reason: unmet.map(withLog).join("\n\n"),
      isConflict: unmet.some(({ name }) => name === "merge"),
    };
  return {
    // If only CI is missing, new reports would not help, so a person is needed.
    state: unmet.every(({ name }) => name === "ci") ? "review_required" : "gate_shut",
    reason: head(unmet.map(({ name, reason }) => `${name}: ${reason}`).join("\n"), REASON_CHARACTERS),
    isDevelopers: unmet.some(({ name }) => name === "tip" || name === "developer"),
  };
}

/** What the gate's answer means for the release of `sha`. */
export function statusOfGate(gate: Gate, sha: string): ReleaseStatus {
  const that = (wanted: Condition["state"]): Condition[] =>
    gate.conditions.filter(({ state }) => state === wanted);
  const unmet = that("unmet").filter(({ name }) => name !== "evidence");
  if (unmet.length > 0) return shutBy(unmet);
  if (gate.state === "pending")
    return { state: "pending", reason: that("pending")[0]?.reason, checksLog: runningChecksIn(gate) };
  if (gate.sha !== sha)
    return { state: "gate_shut", reason: `The reports now name ${gate.sha}, and ${sha} was verified` };
  return gate.state === "open"
    ? { state: "clear" }
    : { state: "no_evidence", reason: that("unmet")[0]?.reason };
}

/** For a merge that a person made of another commit than the gate passed, or while the task was being mended. */
export function ungatedMerge(reason: string, merged: ChangeStatus["merged"]): ReleaseStatus {
  return { state: "merged", reason: `${reason} by someone else. What was merged was not gated`, merged };
}

/** Undefined when it is for the gate to decide. */
function heldByForge(status: ChangeStatus, sha: string, stopsShort: boolean): ReleaseStatus | undefined {
  const { state, reason, merged } = status;
  if (state === "merged")
    return merged?.sha === sha ? { state, reason, merged } : ungatedMerge(reason, merged);
  if (state === "pending" || state === "queued") return { state: "pending", reason };
  if (state === "red" && status.ci?.isBaseRed)
    return { state: "base_red", reason: withLog({ ...status, reason: `${BASE_CI_RED}. ${reason}` }) };
  if (state === "red" || state === "conflict")
    return { state: "repair", reason: withLog(status), isConflict: state === "conflict" };
  if (state === "closed" || (state === "needs_person" && !stopsShort))
    return { state: "review_required", reason };
  return undefined;
}

async function takeStep(release: Release, mayAct: boolean): Promise<ReleaseStatus> {
  const { forge, change, method } = release;
  const status = await forge.status(change);
  const { state, reason, pull } = status;
  if (pull) release.notePull(pull);
  // A fix round may have weakened a test, or left other advisories.
  if (mayAct && pull?.state === "open" && state !== "closed" && pull.sha === change.sha)
    await forge.updateAppendix(pull, release.text());
  const canMerge = forge.reach === "merge";
  const stopsShort = release.until === "pr" || !canMerge;
  const held = heldByForge(status, change.sha, stopsShort);
  const reviewed = pull?.state === "open" && state !== "queued" ? await release.askReviews?.() : undefined;
  if (reviewed && (reviewed.remarks || !held || held.state === "review_required")) return reviewed;
  if (held && held.state !== "repair") return held;
  // A fix round needs the base fetched too: its developer may have no remote for it.
  const baseTip = await requireTip(forge, change.base);
  if (held) return held;
  // The CI of a fork's pull request often waits for a maintainer, and the operator cannot start it.
  const isNotOurs = !canMerge && status.ci?.state === "needs_person";
  const ahead = stopsShort ? undefined : release.joinQueue?.();
  const behind = {
    state: "pending",
    reason: `It is in the merge queue, behind ${ahead}`,
    isBehind: true,
  } as const;
  // A release that is not first in the queue may still open its pull request on earlier checks, so that CI can start.
  const tip = ahead ? state === "unproposed" && release.firstTip : baseTip;
  if (!tip) return behind;
  const gated = await release.askGate(tip, isNotOurs ? { state: "none", reason } : status.ci);
  if (ahead && gated.state === "base_red") return behind;
  // Only a merge needs evidence, and CI may not run before there is a pull request.
  const mayGoOn =
    gated.state === "clear" || (gated.state === "no_evidence" && (stopsShort || state === "unproposed"));
  if (!mayGoOn) return gated;
  // The remote is at the gated commit, so the forge's view of the pull request lags.
  if (state === "moved") return { state: "pending", reason };
  if (state !== "unproposed" && stopsShort)
    return { state: pull ? "pr_open" : "branch_ready", reason, canMerge };
  if (!mayAct) return { state: "clear" };
  if (state === "unproposed") {
    const opened = await forge.propose(change, release.text());
    if (opened) release.notePull(opened);
    return await takeStep({ ...release, change: { ...change, number: opened?.number } }, mayAct);
  }
  // A hosted forge cannot pin the base, so two tasks must not both take their last look at it before either merges.
  const landing = await withLock(
    `the landing on ${change.base.branch} of ${forge.repo}`,
    () => forge.land({ ...change, baseTip, method, text: release.text() }),
    LANDING_PATIENCE_MS,
  );
  const merged = landing.state === "landed" ? { sha: change.sha, commit: landing.commit } : undefined;
  const hasBaseMoved = landing.state === "base_moved" || undefined;
  return {
    state: AFTER_LANDING[landing.state],
    reason: landing.reason,
    merged,
    hasBaseMoved,
    isConflict: landing.state === "conflict",
  };
}

/**
 * Runs the checks on the merged commit, since the base can move just before a hosted merge. Unchanged files pass
 * at once.
 */
async function withLandedChecks(
  { checkout, forge, change }: Release,
  status: ReleaseStatus,
): Promise<ReleaseStatus> {
  const { reason, merged } = status;
  if (!merged?.commit || merged.sha !== change.sha) return status;
  if (!(await commitOf(checkout, merged.commit))) await forge.baseTip(change.base);
  const checks = await checksOf(checkout, merged.commit, "once");
  if (!checks) return status;
  const wasUnchecked = checks.sha === merged.commit && checks.sha !== change.sha;
  const found = wasUnchecked
    ? `${reason}. The base had moved, so what landed is not what was checked: ${checks.reason} on ${checks.sha}`
    : [reason, checks.flaky && checks.reason].filter(Boolean).join(". ");
  if (checks.state === "failed")
    return { state: "merged_red", reason: withLog({ reason: found, log: checks.log }), merged };
  return checks.state === "passed"
    ? { ...status, reason: found }
    : { state: "pending", reason: found, merged, checksLog: checks.path };
}

/**
 * Gives where a release stands. With `mayAct`, it first opens the pull request and merges, as far as the gate and
 * the forge allow. It waits for nothing, and is safe to kill and repeat.
 */
export async function advanceRelease(release: Release, mayAct: boolean): Promise<ReleaseStatus> {
  try {
    return await withLandedChecks(release, await takeStep(release, mayAct));
  } catch (error) {
    // An outage that outlasts the retries is waited for, as CI is.
    if (error instanceof TransientFault) return { state: "pending", reason: error.message };
    throw error;
  }
}
