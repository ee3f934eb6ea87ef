import { loadRepoSettings } from "../../config/repo.ts";
import { deliverBrief, withPaneLock } from "../../crew/mod.ts";
import { requireRepository } from "../../git/git.ts";
import { provision } from "../../git/provision.ts";
import { deliveryOf } from "../../ledger/attempts.ts";
import { returnedBefore } from "../reports/store.ts";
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
import type { SeatView } from "./state.ts";
import { type Role, type Seat, type Stage, stagesOf } from "./tables.ts";

/** A longer setup leaves the seat waiting, and the task free for other commands. */
const SETUP_PATIENCE_MS = 1000;

async function valuesFor(context: TaskContext, stage: Stage, seat: Seat): Promise<BriefValues> {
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

async function provide({ task }: TaskContext, stage: Stage, { worktree, handover }: Seat): Promise<void> {
  // Work that is handed on is taken as it stands, even in the middle of a rebase.
  if (handover) return;
  const branch = worktree === task.worktree ? task.branch : undefined;
  const base = branch ? task.base : (stage.sha ?? task.base);
  await provision(requireRepository(task.checkout), { path: worktree, branch, base }, SETUP_PATIENCE_MS);
}

/** Provisions, composes and hands over one seat's brief, or takes up what a killed command left of that. */
export async function briefSeat(context: TaskContext, stage: Stage, view: SeatView): Promise<void> {
  const { crew, task } = context;
  const { seat, worker, attempt } = view;
  if (view.reportDue) return await takeReport(context, stage, view);
  // Composing again could give another text, which would count as a second brief.
  if (attempt && (deliveryOf(crew.ledger, attempt) || returnedBefore(crew.ledger, attempt).length > 0)) {
    await withPaneLock(worker, () => deliverBrief(crew, worker, attempt, {}));
    return;
  }
  await Promise.all([provide(context, stage, seat), recordHeadroom(context, [worker], seat)]);
  const brief = composeBrief(seat.role, await valuesFor(context, stage, seat), task.folder, task.name);
  await assign(crew, worker, brief);
  context.measured.delete(worker.id);
}
