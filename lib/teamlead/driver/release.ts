import { loadRepoSettings } from "../../config/repo.ts";
import { requireTip } from "../../forge/bases.ts";
import type { ChangeText, Ci } from "../../forge/forge.ts";
import { TransientFault } from "../../forge/retry.ts";
import { areChecksRunning } from "../../git/checks.ts";
import { commitOf } from "../../git/git.ts";
import { identityOf } from "../../git/repository.ts";
import { mergeConditions } from "../gate/checks.ts";
import { gate } from "../gate/gate.ts";
import { advanceRelease, type ReleaseStatus, statusOfGate, ungatedMerge } from "../release/release.ts";
import { changeText } from "../release/text.ts";
import { heldByReviews } from "../steering/reviews.ts";
import { sensitiveAt, weakenedSection } from "../weakened/record.ts";
import { forgeOf, type TaskContext } from "./context.ts";
import { latestViews, viewsOf } from "./evidence.ts";
import { issueNumberOf, titleOf } from "./issue.ts";
import { joinQueue, leaveQueue } from "./merge-queue.ts";
import { gates, stateOf, type TaskSnapshot } from "./state.ts";
import { type Stage, stagesOf } from "./tables.ts";

async function askGate(context: TaskContext, sha: string, baseTip: string, ci?: Ci): Promise<ReleaseStatus> {
  const { checkout, branch } = context.task;
  const views = [...latestViews(context, "build", "fix"), ...latestViews(context, "verify")];
  const reports = Object.fromEntries(
    views.flatMap(({ seat }) => (gates(seat) ? [[seat.role, seat.report]] : [])),
  );
  const forge = await forgeOf(context);
  const found = await gate(context.crew.ledger, {
    checkout,
    forge,
    branch,
    base: context.task.base,
    baseTip,
    reports,
    isFromOutside: reports.developer === undefined,
    known: ci && { sha, ci },
  });
  const remarkable = found.conditions.find(
    ({ name, state, flaky }) => name === "checks" && (flaky || state === "skipped"),
  );
  if (remarkable && found.state === "open") context.remarks.checks = remarkable.reason;
  return statusOfGate(found, sha);
}

function textOf(context: TaskContext, { advisories, sha }: Stage): ChangeText {
  const { crew, task } = context;
  const views = stagesOf(crew.ledger, task).flatMap((stage) => viewsOf(context, stage));
  const issue = issueNumberOf(task.source);
  return changeText({
    reports: views.flatMap(({ seat, text }) => (seat.role === "developer" && text) || []),
    title: titleOf(task.issue).replace(`#${issue} `, ""),
    issue,
    designNote: views.find(({ seat }) => seat.role === "reviewer" && seat.mode === "A")?.text,
    advisories,
    weakened: weakenedSection(crew.ledger, task.checkout, sha),
  });
}

async function releaseStatus(
  context: TaskContext,
  stage: Stage,
  sha: string,
  mayAct: boolean,
): Promise<ReleaseStatus> {
  const { crew, task } = context;
  const { checkout, branch, until, pr_number: number } = task;
  const forge = await forgeOf(context);
  let hasJoined = false;
  const status = await advanceRelease(
    {
      checkout,
      forge,
      change: { branch, sha, number, base: await forge.base(task.base) },
      until,
      method: loadRepoSettings(identityOf(checkout)).merge_method,
      askGate: (baseTip, ci) => askGate(context, sha, baseTip, ci),
      askReviews: () => heldByReviews(context, stage),
      joinQueue: () => {
        hasJoined = true;
        return joinQueue(context, stage);
      },
      firstTip: task.first_tip,
      text: () => textOf(context, stage),
      notePull: (pull) =>
        crew.ledger.update("driver_tasks", task, { pr_number: pull.number, pr_url: pull.url }),
    },
    mayAct,
  );
  // A release that waits for CI, a review or a fix leaves the queue, so that others can pass it.
  const waitsItsTurn = status.isBehind || status.checksLog || status.state === "clear" || status.hasBaseMoved;
  if (!hasJoined || !waitsItsTurn || status.merged) leaveQueue(context, stage);
  return status;
}

/** A person can merge the pull request while the team is mending it or verifying it again. */
async function mergeByPerson(context: TaskContext): Promise<ReleaseStatus | undefined> {
  const { pr_number } = context.task;
  const pull = pr_number ? await (await forgeOf(context)).pull(pr_number) : undefined;
  if (pull?.state !== "merged") return undefined;
  return ungatedMerge(`${pull.url} was merged at ${pull.sha}`, { sha: pull.sha, commit: pull.commit });
}

/** Starts the checks on the developer's commit, to run beside the judges. Gives a status only if the commit conflicts. */
async function conflictOfBuild(
  context: TaskContext,
  snapshot: TaskSnapshot,
): Promise<ReleaseStatus | undefined> {
  const { checkout, base, read_only } = context.task;
  if (read_only || stateOf({ ...snapshot, release: undefined }) !== "built") return undefined;
  const reported = snapshot.seats.find(({ seat }) => seat.role === "developer")?.report?.sha;
  const sha = reported && (await commitOf(checkout, reported));
  if (!sha) return undefined;
  const forge = await forgeOf(context);
  const baseTip = await requireTip(forge, await forge.base(base));
  context.crew.ledger.update("driver_tasks", context.task, { first_tip: baseTip });
  const conditions = await mergeConditions({ checkout, sha, base, baseTip }, "once");
  const conflict = conditions.find(({ name }) => name === "merge");
  return conflict && { state: "repair", reason: conflict.reason, isConflict: true };
}

async function statusBeforeRelease(
  context: TaskContext,
  snapshot: TaskSnapshot,
): Promise<ReleaseStatus | undefined> {
  try {
    return (await mergeByPerson(context)) ?? (await conflictOfBuild(context, snapshot));
  } catch (error) {
    // The workers do not need the forge, and the release will ask it again.
    if (error instanceof TransientFault) return undefined;
    throw error;
  }
}

/**
 * A conflict with what has landed meanwhile is no failure of the developer's, so it uses up no fix round. One that
 * is still there after its round does. Otherwise a backlog whose tasks all add to one changelog would reach the limit.
 */
function isNewConflict({ crew, task }: TaskContext, { id }: Stage, { conflictsAt }: ReleaseStatus): boolean {
  const wasMet = (stage: Stage): boolean => {
    const earlier: Partial<ReleaseStatus> = JSON.parse(stage.hold ?? "{}");
    return stage.id === id ? Boolean(earlier.isConflict) : earlier.conflictsAt === conflictsAt;
  };
  return conflictsAt !== undefined && !stagesOf(crew.ledger, task).some(wasMet);
}

/** Adds what the gate and the forge say now. With `mayAct`, a release also takes every step that is due. */
export async function withReleaseStatus(
  context: TaskContext,
  snapshot: TaskSnapshot,
  mayAct = false,
): Promise<TaskSnapshot> {
  const { task, stage, release: known } = snapshot;
  const { ledger } = context.crew;
  if (task.state !== "open" || known?.state === "merged" || known?.state === "merged_red") return snapshot;
  // A long suite, and a turn in the merge queue, are waited for on disk. Asking again would also start another run whenever the base moves.
  const isBehind = stage.queued_at !== null && joinQueue(context, stage) !== undefined;
  if (known?.checksLog ? areChecksRunning(known.checksLog) : known?.isBehind && isBehind) return snapshot;
  const release =
    stage.kind === "release" && stage.sha
      ? await releaseStatus(context, stage, stage.sha, mayAct)
      : await statusBeforeRelease(context, snapshot);
  if (!release && !known) return snapshot;
  if (release?.isConflict) release.conflictsAt = await commitOf(task.checkout, task.base);
  ledger.transaction(() => {
    if (release && isNewConflict(context, stage, release))
      ledger.update("driver_tasks", task, { free_fixes: task.free_fixes + 1 });
    ledger.update("driver_stages", stage, { hold: release ? JSON.stringify(release) : null });
    if (release?.merged) ledger.update("driver_tasks", task, { merged_sha: release.merged.sha });
  });
  // Read again, because the gate has just recorded the protected paths under the current settings.
  return {
    ...snapshot,
    release,
    sensitive: snapshot.sensitive && sensitiveAt(ledger, task.checkout, stage.sha),
  };
}
