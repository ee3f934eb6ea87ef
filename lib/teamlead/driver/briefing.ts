import { existsSync } from "node:fs";
import { loadRepoSettings } from "../../config/repo.ts";
import { deliverBrief, withPaneLock } from "../../crew/mod.ts";
import { requireTip } from "../../forge/bases.ts";
import { requireRepository, tryGit } from "../../git/git.ts";
import { provision } from "../../git/provision.ts";
import { identityOf } from "../../git/repository.ts";
import { deliveryOf } from "../../ledger/attempts.ts";
import { returnedBefore } from "../reports/store.ts";
import { type Decision, decisionsOf, decisionsText } from "../steering/decisions.ts";
import { remarkRounds, remarksText } from "../steering/reviews.ts";
import { assign } from "../steps/assign.ts";
import { authorityValues } from "../steps/authority.ts";
import type { BriefValues } from "../steps/brief-values.ts";
import { composeBrief } from "../steps/compose.ts";
import { listFor } from "../weakened/answers.ts";
import { sensitiveAt } from "../weakened/record.ts";
import { forgeOf, type TaskContext } from "./context.ts";
import { latestViews } from "./evidence.ts";
import { recordHeadroom } from "./headroom.ts";
import { titleOf } from "./issue.ts";
import { takeReport } from "./reports.ts";
import type { SeatedView } from "./state.ts";
import { type Role, type Seat, type Stage, stagesOf } from "./tables.ts";

/** A longer setup leaves the seat waiting, and the task free for other commands. */
const SETUP_PATIENCE_MS = 1000;
const REMARKS_FOR_JUDGES = 20;

async function valuesFor(
  context: TaskContext,
  stage: Stage,
  seat: Seat,
  decisions: Decision[],
): Promise<BriefValues> {
  const { task, crew } = context;
  const settings = loadRepoSettings(requireRepository(task.checkout).commonDir);
  const prepared = (role: Role, what: string): string | undefined => {
    const found = latestViews(context, "build").find((view) => view.seat.role === role && view.report);
    return found && seat.mode !== "A" ? `Read the ${what} in \`${found.seat.report}\`.` : undefined;
  };
  const earlier = stagesOf(crew.ledger, task).findLast(({ id, kind }) => id < stage.id && kind === "verify");
  const values = {
    ...authorityValues({ repo: task.slug, authorized: Boolean(task.owns) }, task.permission ?? undefined),
    ...(await forgeOf(context)).briefValues,
    ACCESS: task.read_only ? "read-only" : "push",
    SHARED_CHECKOUT: task.checkout,
    ISSUE: titleOf(task.issue),
    TASK: task.issue,
    BRANCH: task.branch,
    BASE: task.base,
    MODE: seat.mode,
    SHA: stage.kind === "build" ? undefined : stage.sha,
    RANGE: earlier && earlier.sha !== stage.sha ? `\`git diff ${earlier.sha}..${stage.sha}\`` : undefined,
    WORKTREE: seat.worktree,
    REPORT: seat.report,
    NOTE: seat.note,
    DECISIONS: decisionsText(decisions),
    REMARKS: remarksText(
      seat.role === "developer"
        ? JSON.parse(stage.remarks ?? "[]")
        : remarkRounds(crew.ledger, task).flat().slice(-REMARKS_FOR_JUDGES),
    ),
    HANDED_ON: seat.handover,
    FINDINGS: stage.findings,
    ADVISORIES: stage.advisories,
    WEAKENED: listFor(sensitiveAt(crew.ledger, task.checkout, stage.sha).weakened),
    DESIGN_NOTE: prepared("reviewer", "design note"),
    TEST_PLAN: prepared("tester", "test plan"),
    CHECKS: settings.checks.map((command) => `- \`${command}\``).join("\n"),
  };
  return Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])));
}

/** Makes the seat's worktree ready, before it takes a worker. A task that was queued gets its base only now. */
export async function prepareSeat(context: TaskContext, stage: Stage, seat: Seat): Promise<void> {
  const { crew, task } = context;
  const { worktree: path } = seat;
  if (stage.kind === "build" && !stage.sha) {
    const forge = await forgeOf(context);
    crew.ledger.update("driver_stages", stage, { sha: await requireTip(forge, await forge.base(task.base)) });
  }
  const branch = path === task.worktree ? task.branch : undefined;
  const base = branch ? task.base : (stage.sha ?? task.base);
  // Work that is handed on is taken as it stands, even in the middle of a rebase.
  if (!seat.handover)
    await provision(requireRepository(task.checkout), { path, branch, base }, SETUP_PATIENCE_MS);
  crew.ledger.update("driver_seats", seat, { ready: 1 });
}

/**
 * Fast-forwards a new worktree to take in what has landed meanwhile. Skipped if there is a setup, which would go
 * stale.
 */
async function catchUpWithBase({ task }: TaskContext, stage: Stage, seat: Seat): Promise<void> {
  const isFirst =
    stage.kind === "build" && seat.worktree === task.worktree && !seat.replaces && task.made_branch;
  if (!isFirst || loadRepoSettings(identityOf(task.checkout)).setup.length > 0) return;
  await tryGit(seat.worktree, [
    "-c",
    "core.hooksPath=/dev/null",
    "merge",
    "--quiet",
    "--ff-only",
    "--no-squash",
    task.base,
  ]);
}

/** Composes and hands over one seat's brief, or takes up what a killed command left of that. */
export async function briefSeat(context: TaskContext, stage: Stage, view: SeatedView): Promise<void> {
  const { crew, task } = context;
  const { seat, worker, attempt } = view;
  if (view.reportDue) return await takeReport(context, stage, view);
  // Composing again could give another text, which would count as a second brief.
  if (attempt && (deliveryOf(crew.ledger, attempt) || returnedBefore(crew.ledger, attempt).length > 0)) {
    await withPaneLock(worker, () => deliverBrief(crew, worker, attempt, {}));
    return;
  }
  if (!existsSync(seat.worktree)) await prepareSeat(context, stage, seat);
  await catchUpWithBase(context, stage, seat);
  recordHeadroom(crew, worker, seat);
  const decisions = decisionsOf(crew.ledger, task);
  crew.ledger.update("driver_seats", seat, { decisions_seen: decisions.at(-1)?.id ?? 0 });
  const values = await valuesFor(context, stage, seat, decisions);
  const doing = seat.role === "developer" ? stage.kind : seat.role === "reviewer" ? "review" : "test";
  await assign(crew, worker, { ...composeBrief(seat.role, values, task.folder, task.name), stage: doing });
}
