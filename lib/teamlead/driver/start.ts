import { basename, join } from "node:path";
import { requireTip } from "../../forge/bases.ts";
import type { Forge } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { commitOf, requireRepository, tryGit } from "../../git/git.ts";
import type { Fields, Ledger } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { evidenceAdvice } from "../gate/checks.ts";
import { authorityValues, requirePermission } from "../steps/authority.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { requireWorktreeFree } from "./at-work.ts";
import { claimTask, type DriverContext, type TaskContext, taskLine, withSeating } from "./context.ts";
import { hire } from "./hire.ts";
import { readRequest, sourceOf, type TaskRequest, textOf } from "./issue.ts";
import { earlierTask, freshBranch, freshWorktree, taskName } from "./naming.ts";
import { type Notes, withNote } from "./notes.ts";
import { seatTeam } from "./staffing.ts";
import { openStage, reserveWorker, type SeatPlan } from "./stages.ts";
import type { Task } from "./tables.ts";

interface StartRequest {
  issue: string;
  repo: string;
  branch?: string;
  base?: string;
  permission?: string;
  readOnly: boolean;
  hire: string[];
  prepares: boolean;
  notes: Notes;
  /** What a later command may change. */
  terms: Fields<Task>;
}

interface TaskTarget {
  checkout: string;
  forge: Forge;
  request: TaskRequest;
}

const MAX_FIXES = 5;
const ENDS: Record<Forge["reach"], string | undefined> = {
  merge: undefined,
  pull_request: "The origin is a fork, so the task ends with a pull request to its parent",
  branch:
    "The task ends with its gated branch pushed. Drover merges on this remote only after `repo --land-directly`",
};

async function targetOf(asked: StartRequest): Promise<TaskTarget> {
  const checkout = requireRepository(asked.repo).top;
  const forge = await openForge(checkout);
  return { checkout, forge, request: readRequest(asked.issue, forge.repo) };
}

/** The task that this start is a repeat of, if it is one. */
function repeatedTask(
  driver: DriverContext,
  earlier: Task | undefined,
  target: TaskTarget,
  asked: StartRequest,
): Task | undefined {
  if (!earlier || earlier.state === "abandoned") return undefined;
  const changesAccess = earlier.read_only ? asked.permission !== undefined : asked.readOnly;
  if (earlier.state === "finished" && earlier.read_only && !asked.readOnly) return undefined;
  if (earlier.source === sourceOf(target.request) && !changesAccess) return earlier;
  const other = changesAccess ? "other access" : "another text";
  const drop = earlier.state === "open" ? `, or first run: ${taskLine(driver, "abandon", earlier.name)}` : "";
  throw new Fault(
    "task_exists",
    `The branch ${earlier.branch} has the ${earlier.state} task ${earlier.name}, with ${other}`,
    {
      next: `Give this task its own --branch${drop}`,
    },
  );
}

async function accessTo({ checkout, forge }: TaskTarget, asked: StartRequest): Promise<Fields<Task>> {
  if (asked.readOnly)
    return { owns: Number((await forge.authority()).authorized), read_only: 1, permission: null };
  const permission = await requirePermission(forge, checkout, asked.permission);
  return { owns: Number(permission === null), read_only: 0, permission };
}

/** Where a task's work starts. */
interface StartingPoint {
  branch: string;
  base: string;
  sha: string;
  /** The branch exists already, here or on the remote. */
  continues: boolean;
}

async function startingPoint(
  ledger: Ledger,
  { checkout, forge, request }: TaskTarget,
  named: string | undefined,
  wanted: string | undefined,
): Promise<StartingPoint> {
  const [branch, base, usual] = await Promise.all([
    named ?? freshBranch(ledger, checkout, request),
    forge.base(wanted),
    wanted ? forge.base().catch(() => undefined) : undefined,
  ]);
  const checked = await tryGit(checkout, ["check-ref-format", `refs/heads/${branch}`]);
  if (checked.exit !== 0 || [base.branch, usual?.branch].includes(branch)) {
    throw new Fault("bad_branch", `A task cannot work on the branch "${branch}"`, {
      next: "Give --branch a valid name, other than the base and the default branch",
    });
  }
  const [sha, pushed, local] = await Promise.all([
    requireTip(forge, base),
    forge.branchTip(branch),
    commitOf(checkout, `refs/heads/${branch}`),
  ]);
  return { branch, base: base.ref, sha, continues: Boolean(pushed ?? local) };
}

/** For the lead and the developer, who would otherwise take the branch's commits for this task's own. */
function continuation({ branch, base }: StartingPoint, earlier: Task | undefined): string {
  const origin = earlier ? `the ${earlier.state} task ${earlier.name}` : "before this task";
  return `The branch ${branch} is not new: it is from ${origin}. Whatever it has beyond ${base} will be reviewed and merged with this work`;
}

function record(
  driver: DriverContext,
  { checkout, forge, request }: TaskTarget,
  branch: string,
  fields: Fields<Task>,
): TaskContext {
  const { ledger, herdr, lead } = driver.crew;
  const name = taskName(ledger, checkout, branch);
  const stem = `${basename(checkout)}-${basename(branch)}`;
  const task = ledger.insert<Task>("driver_tasks", {
    ...{ socket: herdr.socket, lead, name, checkout, slug: forge.repo, source: sourceOf(request), branch },
    ...{ folder: "", state: "open", opened_at: Date.now() },
    ...{ until: "merge", folds: 0, max_fixes: MAX_FIXES },
    ...fields,
  });
  ledger.update("driver_tasks", task, {
    folder: canonical(join(worktreeRoot(), "reports", `${stem}-${task.id}`)),
  });
  return { ...driver, task, forge };
}

/** Checks all that can be checked, chooses the workers and stores the task. It briefs nobody. */
export async function startTask(driver: DriverContext, asked: StartRequest): Promise<TaskContext> {
  const { ledger } = driver.crew;
  const target = await targetOf(asked);
  const { checkout, forge, request } = target;
  return await withSeating(driver, async () => {
    const earlier = earlierTask(ledger, checkout, request, asked.branch);
    const repeated = repeatedTask(driver, earlier, target, asked);
    if (repeated) return claimTask(driver, repeated, asked.terms);
    if (earlier?.state === "abandoned") await requireWorktreeFree({ ...driver, task: earlier });
    const [access, start, { text: issue, comments }] = await Promise.all([
      accessTo(target, asked),
      startingPoint(ledger, target, asked.branch ?? earlier?.branch, asked.base),
      textOf(request, forge),
    ]);
    const { branch, base, sha, continues } = start;
    const notice = continues ? continuation(start, earlier) : undefined;
    driver.remarks.continues = notice;
    const advice = asked.readOnly || forge.reach !== "merge" ? undefined : evidenceAdvice(checkout);
    driver.remarks.checks = advice && `No checks are stored, so nothing will merge unless CI runs. ${advice}`;
    driver.remarks.comments = comments;
    driver.remarks.ends = asked.readOnly ? undefined : ENDS[forge.reach];
    const { owns, permission } = access;
    driver.remarks.authority = authorityValues(
      { repo: forge.repo, authorized: Boolean(owns) },
      permission ?? undefined,
    ).AUTHORITY_STATEMENT;
    await hire(driver, checkout, asked.hire, `${checkout}:${branch}:${earlier?.id}`);
    const team = await seatTeam(driver, { checkout, branch }, Boolean(asked.terms.folds));
    const preparation: SeatPlan[] = [
      { role: "reviewer", mode: "A", worker: team.reviewer },
      { role: "tester", mode: "A", worker: team.tester },
    ];
    const development: SeatPlan = { role: "developer", mode: "implement", worker: team.developer };
    return ledger.transaction(() => {
      const place = {
        worktree: earlier?.worktree ?? freshWorktree(ledger, checkout, branch),
        made_branch: continues ? (earlier?.made_branch ?? 0) : 1,
      };
      const context = record(driver, target, branch, { ...access, ...asked.terms, ...place, issue, base });
      for (const worker of Object.values(team)) reserveWorker(context, worker);
      openStage(
        context,
        { kind: "build", sha },
        [...(asked.prepares ? preparation : []), development],
        notice ? withNote(asked.notes, "developer", `${notice}.`) : asked.notes,
      );
      return context;
    });
  });
}
