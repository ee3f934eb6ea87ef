import { loadRepoSettings } from "../../config/repo.ts";
import type { ChangeText, Ci } from "../../forge/forge.ts";
import { TransientFault } from "../../forge/retry.ts";
import { haveChecksEnded, startChecks } from "../../git/checks.ts";
import { identityOf } from "../../git/repository.ts";
import { gate } from "../gate/gate.ts";
import { advanceRelease, type ReleaseStatus, statusOfGate, ungatedMerge } from "../release/release.ts";
import { changeText } from "../release/text.ts";
import { weakenedSection } from "../weakened/record.ts";
import { forgeOf, type TaskContext } from "./context.ts";
import { latestViews, viewsOf } from "./evidence.ts";
import { issueNumberOf, titleOf } from "./issue.ts";
import { gates, stateOf, type TaskSnapshot } from "./state.ts";
import { type Stage, stagesOf } from "./tables.ts";

async function askGate(context: TaskContext, sha: string, ci?: Ci): Promise<ReleaseStatus> {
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
    reports,
    known: ci && { sha, ci },
  });
  const unchecked = found.conditions.find(({ name, state }) => name === "checks" && state === "skipped");
  if (unchecked && found.state === "open") context.remarks.checks = unchecked.reason;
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
  // A long suite is waited for on disk, not by asking the forge again and again.
  startChecks(checkout, sha);
  if (!number && !haveChecksEnded(checkout, sha))
    return { state: "pending", reason: `The checks of ${sha} are running` };
  const forge = await forgeOf(context);
  return await advanceRelease(
    {
      forge,
      change: { branch, sha, number, base: await forge.base(task.base) },
      until,
      method: loadRepoSettings(identityOf(checkout)).merge_method,
      askGate: (_baseTip, ci) => askGate(context, sha, ci),
      text: () => textOf(context, stage),
      notePull: (pull) =>
        crew.ledger.update("driver_tasks", task, { pr_number: pull.number, pr_url: pull.url }),
    },
    mayAct,
  );
}

/** A person can merge the pull request while the team is mending it or verifying it again. */
async function mergeByPerson(context: TaskContext, number: number): Promise<ReleaseStatus | undefined> {
  try {
    const { state, url, sha, commit } = await (await forgeOf(context)).pull(number);
    return state === "merged" ? ungatedMerge(`${url} was merged at ${sha}`, { sha, commit }) : undefined;
  } catch (error) {
    // The workers do not need the forge, and the release will ask it again.
    if (error instanceof TransientFault) return undefined;
    throw error;
  }
}

/** Adds what the gate and the forge say now. With `mayAct`, a release also takes every step that is due. */
export async function withReleaseStatus(
  context: TaskContext,
  snapshot: TaskSnapshot,
  mayAct = false,
): Promise<TaskSnapshot> {
  const { task, stage } = snapshot;
  const { ledger } = context.crew;
  const { sha } = stage;
  // The checks run while the lead reads the reports.
  if (sha && !task.read_only && stateOf(snapshot) === "verified") startChecks(task.checkout, sha);
  if (task.state !== "open" || snapshot.release?.state === "merged") return snapshot;
  const release =
    stage.kind === "release" && sha
      ? await releaseStatus(context, stage, sha, mayAct)
      : task.pr_number && (await mergeByPerson(context, task.pr_number));
  if (!release) return snapshot;
  ledger.transaction(() => {
    ledger.update("driver_stages", stage, { hold: JSON.stringify(release) });
    if (release.merged) ledger.update("driver_tasks", task, { merged_sha: release.merged.sha });
  });
  return { ...snapshot, release };
}
