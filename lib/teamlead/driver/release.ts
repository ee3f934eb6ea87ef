import { haveChecksEnded, startChecks } from "../../git/checks.ts";
import type { Ci } from "../../git/ci.ts";
import { type PullVerdict, prVerdict } from "../../git/pull-request.ts";
import { head } from "../../util/text.ts";
import type { Condition } from "../gate/decision.ts";
import { gate } from "../gate/gate.ts";
import type { TaskContext } from "./context.ts";
import { latestViews } from "./evidence.ts";
import { gates, type ReleaseStatus, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";

const REASON_CHARACTERS = 2000;

function withLog({ reason, log }: { reason: string; log?: string }): string {
  return log ? `${reason}\n\n${log.replace(/^/gm, "    ")}` : reason;
}

function shutBy(unmet: Condition[]): ReleaseStatus {
  const isMendable = ({ name, log }: Condition): boolean =>
    name === "checks" || (name === "ci" && log !== undefined);
  if (unmet.every(isMendable)) return { state: "repair", reason: unmet.map(withLog).join("\n\n") };
  return {
    state: "gate_shut",
    reason: head(unmet.map(({ name, reason }) => `${name}: ${reason}`).join("\n"), REASON_CHARACTERS),
    isDevelopers: unmet.some(({ name }) => name === "tip" || name === "developer"),
  };
}

async function askGate(context: TaskContext, sha: string, ci?: Ci): Promise<ReleaseStatus> {
  const { checkout, branch } = context.task;
  // A long suite is waited for on disk, not by asking GitHub again and again.
  startChecks(checkout, sha);
  if (!haveChecksEnded(checkout, sha))
    return { state: "pending", reason: `The checks of ${sha} are running` };
  const seats = [...latestViews(context, "build", "fix"), ...latestViews(context, "verify")].map(
    ({ seat }) => seat,
  );
  const reports = Object.fromEntries(seats.filter(gates).map(({ role, report }) => [role, report]));
  const found = await gate(context.crew.ledger, {
    checkout,
    branch,
    base: context.task.base,
    reports,
    known: ci && { sha, ci },
  });
  const that = (wanted: Condition["state"]): Condition[] =>
    found.conditions.filter(({ state }) => state === wanted);
  if (found.state === "shut") return shutBy(that("unmet"));
  if (found.state === "pending") return { state: "pending", reason: that("pending")[0]?.reason };
  if (found.sha !== sha)
    return { state: "gate_shut", reason: `The reports now name ${found.sha}, and ${sha} was verified` };
  const unchecked = that("skipped").find(({ name }) => name === "checks");
  if (unchecked) context.remarks.checks = unchecked.reason;
  return { state: "clear" };
}

async function askPullRequest({ crew, task }: TaskContext, sha: string): Promise<PullVerdict> {
  const verdict = await prVerdict({ ...task, sha }, task.pr_number);
  const { pr, state } = verdict;
  if (!pr) return verdict;
  crew.ledger.update("driver_tasks", task, { pr_number: pr.number, pr_url: pr.url });
  if (state === "merged" || `origin/${pr.base}` === task.base) return verdict;
  return {
    state: "closed",
    reason: `${pr.url} would merge into ${pr.base}, and the task's base is ${task.base}`,
  };
}

/** Undefined when the worker has reported a step that GitHub knows nothing of. */
async function releaseStatusFor(
  context: TaskContext,
  sha: string,
  seats: SeatView[],
): Promise<ReleaseStatus | undefined> {
  const isDone = (mode: string): boolean =>
    seats.every((view) => view.seat.mode !== mode || view.state === "reported");
  if (!isDone("open") && !context.task.pr_number) return await askGate(context, sha);
  const verdict = await askPullRequest(context, sha);
  const { state, reason } = verdict;
  const stopsHere = context.task.until === "pr" && isDone("open");
  if (state === "none") return undefined;
  if (state === "merged") return { state, reason };
  if (state === "pending" || state === "queued") return { state: "pending", reason };
  if (state === "red" || state === "conflict") return { state: "repair", reason: withLog(verdict) };
  if (state === "closed" || (state === "review_required" && !stopsHere))
    return { state: "review_required", reason };
  const gated = await askGate(context, sha, verdict.ci);
  if (gated.state !== "clear") return gated;
  // The remote is at the gated commit, so GitHub's view of the pull request lags.
  if (state === "moved") return { state: "pending", reason };
  if (stopsHere) return { state: "pr_open", reason };
  return isDone("merge") ? undefined : gated;
}

/** Adds what the gate and GitHub say now, to a release on which no worker is at work. */
export async function withReleaseStatus(context: TaskContext, snapshot: TaskSnapshot): Promise<TaskSnapshot> {
  const { task, stage, seats } = snapshot;
  const { sha } = stage;
  // The checks run while the lead reads the reports.
  if (sha && !task.read_only && stateOf(snapshot) === "verified") startChecks(task.checkout, sha);
  if (!sha || stage.kind !== "release" || task.state !== "open" || snapshot.release?.state === "merged")
    return snapshot;
  const isAtWork = seats.some(({ state }) => state === "working");
  const release = isAtWork ? undefined : await releaseStatusFor(context, sha, seats);
  context.crew.ledger.update("driver_stages", stage, { hold: release ? JSON.stringify(release) : null });
  const doubted = isAtWork || release ? undefined : seats.findLast(({ state }) => state === "reported");
  const reason =
    doubted?.seat.mode === "open" ? "No pull request was opened" : "The pull request is not merged";
  const judged = seats.map(
    (view): SeatView => (view === doubted ? { ...view, state: "bad_report", reason } : view),
  );
  return { ...snapshot, release, seats: judged };
}
