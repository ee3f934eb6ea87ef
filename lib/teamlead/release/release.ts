import type { MergeMethod } from "../../config/repo.ts";
import { requireTip } from "../../forge/bases.ts";
import type { Change, ChangeStatus, ChangeText, Ci, Forge, Landing, Pull } from "../../forge/forge.ts";
import { TransientFault } from "../../forge/retry.ts";
import { head } from "../../util/text.ts";
import type { Condition } from "../gate/decision.ts";
import type { Gate } from "../gate/gate.ts";

/** What the gate and the forge say of a release. `clear`: nothing stands in the way of its next step. */
export interface ReleaseStatus {
  state:
    | "clear"
    | "pending"
    | "repair"
    | "gate_shut"
    | "review_required"
    | "merge_refused"
    | "pr_open"
    | "branch_ready"
    | "merged";
  reason?: string;
  /** Only a new report from the developer can open the gate. */
  isDevelopers?: boolean;
  /** It has stopped short of a merge that Drover could make. */
  canMerge?: boolean;
  /** The branch's commit that was merged, and the commit that this put on the base, where that is known. */
  merged?: ChangeStatus["merged"];
}

/** One verified commit on its way into the base. */
export interface Release {
  forge: Forge;
  change: Change;
  until: "pr" | "merge";
  method: MergeMethod;
  /** The change lands only while the base is still at `baseTip`. `ci` has just been read. */
  askGate(baseTip: string, ci?: Ci): Promise<ReleaseStatus>;
  text(): ChangeText;
  notePull(pull: Pull): void;
}

const REASON_CHARACTERS = 2000;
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
    name === "checks" || (name === "ci" && log !== undefined);
  if (unmet.every(isMendable)) return { state: "repair", reason: unmet.map(withLog).join("\n\n") };
  return {
    // New reports would not start CI.
    state: unmet.every(({ name }) => name === "ci") ? "review_required" : "gate_shut",
    reason: head(unmet.map(({ name, reason }) => `${name}: ${reason}`).join("\n"), REASON_CHARACTERS),
    isDevelopers: unmet.some(({ name }) => name === "tip" || name === "developer"),
  };
}

/** What the gate's answer means for the release of `sha`. */
export function statusOfGate(gate: Gate, sha: string): ReleaseStatus {
  const that = (wanted: Condition["state"]): Condition[] =>
    gate.conditions.filter(({ state }) => state === wanted);
  if (gate.state === "shut") return shutBy(that("unmet"));
  if (gate.state === "pending") return { state: "pending", reason: that("pending")[0]?.reason };
  if (gate.sha === sha) return { state: "clear" };
  return { state: "gate_shut", reason: `The reports now name ${gate.sha}, and ${sha} was verified` };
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
  if (state === "red" || state === "conflict") return { state: "repair", reason: withLog(status) };
  if (state === "closed" || (state === "needs_person" && !stopsShort))
    return { state: "review_required", reason };
  return undefined;
}

async function takeStep(release: Release, mayAct: boolean): Promise<ReleaseStatus> {
  const { forge, change, method } = release;
  const status = await forge.status(change);
  const { state, reason, pull } = status;
  if (pull) release.notePull(pull);
  const canMerge = forge.reach === "merge";
  const stopsShort = release.until === "pr" || !canMerge;
  const held = heldByForge(status, change.sha, stopsShort);
  if (held && held.state !== "repair") return held;
  // A fix round needs the base fetched too: its developer may have no remote for it.
  const baseTip = await requireTip(forge, change.base);
  if (held) return held;
  // The CI of a fork's pull request often waits for a maintainer, and the operator cannot start it.
  const isNotOurs = !canMerge && status.ci?.state === "needs_person";
  const gated = await release.askGate(baseTip, isNotOurs ? { state: "none", reason } : status.ci);
  if (gated.state !== "clear") return gated;
  // The remote is at the gated commit, so the forge's view of the pull request lags.
  if (state === "moved") return { state: "pending", reason };
  if (state !== "unproposed" && stopsShort)
    return { state: pull ? "pr_open" : "branch_ready", reason, canMerge };
  if (!mayAct) return gated;
  if (state === "unproposed") {
    const opened = await forge.propose(change, release.text());
    if (opened) release.notePull(opened);
    return await takeStep({ ...release, change: { ...change, number: opened?.number } }, mayAct);
  }
  const landing = await forge.land({ ...change, baseTip, method, text: release.text() });
  const merged = landing.state === "landed" ? { sha: change.sha, commit: landing.commit } : undefined;
  return { state: AFTER_LANDING[landing.state], reason: landing.reason, merged };
}

/**
 * Gives where a release stands. With `mayAct`, it first opens the pull request and merges, as far as the gate and
 * the forge allow. It waits for nothing, and is safe to kill and repeat.
 */
export async function advanceRelease(release: Release, mayAct: boolean): Promise<ReleaseStatus> {
  try {
    return await takeStep(release, mayAct);
  } catch (error) {
    // An outage that outlasts the retries is waited for, as CI is.
    if (error instanceof TransientFault) return { state: "pending", reason: error.message };
    throw error;
  }
}
