import { basename, join } from "node:path";
import { loadRepoSettings } from "../../config/repo.ts";
import { commitOf, requireRepository, tryGit } from "../../git/git.ts";
import { slugOf } from "../../git/hosting.ts";
import { defaultBase, fetchBranches, originUrl } from "../../git/origin.ts";
import type { Fields, Ledger } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { authorityOf, authorityValues } from "../steps/authority.ts";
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
  slug: string;
  request: TaskRequest;
}

const MAX_FIXES = 5;

async function targetOf(asked: StartRequest): Promise<TaskTarget> {
  const checkout = requireRepository(asked.repo).top;
  const slug = await slugOf(checkout);
  if (!slug) {
    throw new Fault("not_on_github", `The origin "${await originUrl(checkout)}" is not a GitHub repository`, {
      next: "The driver asks GitHub for authority and releases through it. Elsewhere, use the single steps",
    });
  }
  const request = readRequest(asked.issue, slug);
  return { checkout, slug, request };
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

async function accessTo({ checkout, slug }: TaskTarget, asked: StartRequest): Promise<Fields<Task>> {
  const { authorized, owner_login, viewer_login } = await authorityOf(slug);
  const standing = loadRepoSettings(requireRepository(checkout).commonDir).permission;
  const permission = authorized || asked.readOnly ? null : asked.permission?.trim() || standing;
  if (authorized || asked.readOnly || permission)
    return { owns: Number(authorized), read_only: Number(asked.readOnly), permission };
  throw new Fault(
    "needs_permission",
    `${slug} belongs to ${owner_login}, and the operator is ${viewer_login}`,
    {
      next: `Ask the operator which writes to ${slug} they permit (push, pull request, merge). Repeat the command with --permission '<their words>', or with --read-only`,
    },
  );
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
  { checkout, request }: TaskTarget,
  named: string | undefined,
  wanted: string | undefined,
): Promise<StartingPoint> {
  const [branch, usual] = await Promise.all([
    named ?? freshBranch(ledger, checkout, request),
    wanted ? defaultBase(checkout).catch(() => "") : defaultBase(checkout),
  ]);
  const baseName = (wanted ?? usual).replace(/^origin\//, "");
  const base = `origin/${baseName}`;
  const checked = await tryGit(checkout, ["check-ref-format", `refs/heads/${branch}`]);
  if (checked.exit !== 0 || [base, usual].includes(`origin/${branch}`)) {
    throw new Fault("bad_branch", `A task cannot work on the branch "${branch}"`, {
      next: "Give --branch a valid name, other than the base and the default branch",
    });
  }
  const [[sha, pushed], local] = await Promise.all([
    fetchBranches(checkout, [baseName, branch]),
    commitOf(checkout, `refs/heads/${branch}`),
  ]);
  if (sha) return { branch, base, sha, continues: Boolean(pushed ?? local) };
  throw new Fault("unknown_ref", `There is no branch ${base}`, { next: "Give --base a branch of origin" });
}

/** For the lead and the developer, who would otherwise take the branch's commits for this task's own. */
function continuation({ branch, base }: StartingPoint, earlier: Task | undefined): string {
  const origin = earlier ? `the ${earlier.state} task ${earlier.name}` : "before this task";
  return `The branch ${branch} is not new: it is from ${origin}. Whatever it has beyond ${base} will be reviewed and merged with this work`;
}

function record(
  driver: DriverContext,
  { checkout, slug, request }: TaskTarget,
  branch: string,
  fields: Fields<Task>,
): TaskContext {
  const { ledger, herdr, lead } = driver.crew;
  const name = taskName(ledger, checkout, branch);
  const stem = `${basename(checkout)}-${basename(branch)}`;
  const task = ledger.insert<Task>("driver_tasks", {
    ...{ socket: herdr.socket, lead, name, checkout, slug, source: sourceOf(request), branch },
    ...{ folder: "", state: "open", opened_at: Date.now() },
    ...{ until: "merge", folds: 0, max_fixes: MAX_FIXES },
    ...fields,
  });
  ledger.update("driver_tasks", task, {
    folder: canonical(join(worktreeRoot(), "reports", `${stem}-${task.id}`)),
  });
  return { ...driver, task };
}

/** Checks all that can be checked, chooses the workers and stores the task. It briefs nobody. */
export async function startTask(driver: DriverContext, asked: StartRequest): Promise<TaskContext> {
  const { ledger } = driver.crew;
  const target = await targetOf(asked);
  const { checkout, slug, request } = target;
  return await withSeating(driver, async () => {
    const earlier = earlierTask(ledger, checkout, request, asked.branch);
    const repeated = repeatedTask(driver, earlier, target, asked);
    if (repeated) return claimTask(driver, repeated, asked.terms);
    if (earlier?.state === "abandoned") await requireWorktreeFree({ ...driver, task: earlier });
    const [access, start, { text: issue, comments }] = await Promise.all([
      accessTo(target, asked),
      startingPoint(ledger, target, asked.branch ?? earlier?.branch, asked.base),
      textOf(request, slug),
    ]);
    const { branch, base, sha, continues } = start;
    const notice = continues ? continuation(start, earlier) : undefined;
    driver.remarks.continues = notice;
    driver.remarks.comments = comments;
    const { owns, permission } = access;
    driver.remarks.authority = authorityValues(
      { repo: slug, authorized: Boolean(owns) },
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
