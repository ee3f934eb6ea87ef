import { basename, join } from "node:path";
import { Fault } from "../../cli/fault.ts";
import { canonical } from "../../cli/paths.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { numbered } from "../../crew/reserve.ts";
import { commitOf, requireRepository, tryGit } from "../../git/git.ts";
import { slugOf } from "../../git/hosting.ts";
import { defaultBase, fetchOrigin, originUrl } from "../../git/origin.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { authorityOf, authorityValues } from "../steps/authority.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { requireVacated } from "./at-work.ts";
import { hire } from "./hire.ts";
import { branchFor, readRequest, sourceOf, type TaskRequest, textOf } from "./issue.ts";
import { claimTask, type Job, type Run, taskLine, withSeating } from "./job.ts";
import type { Notes } from "./notes.ts";
import { seatTeam } from "./staffing.ts";
import { openStage, type Place, reserveWorker } from "./stages.ts";
import { openTasks, type Task } from "./tables.ts";

interface Wishes {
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

interface Subject {
  checkout: string;
  slug: string;
  request: TaskRequest;
  branch: string;
}

const MAX_FIXES = 5;

async function subjectOf(wishes: Wishes): Promise<Subject> {
  const checkout = requireRepository(wishes.repo).top;
  const slug = await slugOf(checkout);
  if (!slug) {
    throw new Fault("not_on_github", `The origin "${await originUrl(checkout)}" is not a GitHub repository`, {
      next: "The driver asks GitHub for authority and releases through it. Elsewhere, use the single steps",
    });
  }
  const request = readRequest(wishes.issue, slug);
  return { checkout, slug, request, branch: wishes.branch ?? branchFor(request) };
}

/** The task that this start is a repeat of, if it is one. */
function repeatedTask(
  run: Run,
  earlier: Task | undefined,
  subject: Subject,
  wishes: Wishes,
): Task | undefined {
  if (!earlier || earlier.state === "abandoned") return undefined;
  const changesAccess = earlier.read_only ? wishes.permission !== undefined : wishes.readOnly;
  if (earlier.state === "finished" && earlier.read_only && !wishes.readOnly) return undefined;
  if (earlier.source === sourceOf(subject.request) && !changesAccess) return earlier;
  const other = changesAccess ? "other access" : "another text";
  const drop = earlier.state === "open" ? `, or first run: ${taskLine(run, "abandon", earlier.name)}` : "";
  throw new Fault(
    "task_exists",
    `The branch ${earlier.branch} has the ${earlier.state} task ${earlier.name}, with ${other}`,
    {
      next: `Give this task its own --branch${drop}`,
    },
  );
}

async function accessTo({ checkout, slug }: Subject, wishes: Wishes): Promise<Fields<Task>> {
  const { authorized, owner_login, viewer_login } = await authorityOf(slug);
  const standing = loadRepoSettings(requireRepository(checkout).commonDir).permission;
  const permission = authorized || wishes.readOnly ? null : wishes.permission?.trim() || standing;
  if (authorized || wishes.readOnly || permission)
    return { owns: Number(authorized), read_only: Number(wishes.readOnly), permission };
  throw new Fault(
    "needs_permission",
    `${slug} belongs to ${owner_login}, and the operator is ${viewer_login}`,
    {
      next: `Ask the operator which writes to ${slug} they permit (push, pull request, merge). Repeat the command with --permission '<their words>', or with --read-only`,
    },
  );
}

async function startingPoint(
  { checkout, branch }: Subject,
  wanted: string | undefined,
): Promise<[string, string]> {
  const [, checked] = await Promise.all([
    fetchOrigin(checkout),
    tryGit(checkout, ["check-ref-format", `refs/heads/${branch}`]),
  ]);
  const usual = wanted ? await defaultBase(checkout).catch(() => "") : await defaultBase(checkout);
  const base = wanted ? `origin/${wanted.replace(/^origin\//, "")}` : usual;
  if (checked.exit !== 0 || [base, usual].includes(`origin/${branch}`)) {
    throw new Fault("bad_branch", `A task cannot work on the branch "${branch}"`, {
      next: "Give --branch a valid name, other than the base and the default branch",
    });
  }
  const sha = await commitOf(checkout, `refs/remotes/${base}`);
  if (sha) return [base, sha];
  throw new Fault("unknown_ref", `There is no branch ${base}`, { next: "Give --base a branch of origin" });
}

function record(run: Run, { checkout, slug, request, branch }: Subject, fields: Fields<Task>): Job {
  const { ledger, herdr, lead } = run.crew;
  const taken = openTasks(ledger).map(({ name }) => name);
  const name = numbered(basename(branch)).find((each) => !taken.includes(each));
  const stem = `${basename(checkout)}-${name}`;
  const task = ledger.insert<Task>("driver_tasks", {
    ...{ socket: herdr.socket, lead, name, checkout, slug, source: sourceOf(request), branch },
    ...{ worktree: canonical(join(worktreeRoot(), stem)), folder: "", state: "open", opened_at: Date.now() },
    ...{ until: "merge", folds: 0, max_fixes: MAX_FIXES },
    ...fields,
  });
  ledger.update("driver_tasks", task, {
    folder: canonical(join(worktreeRoot(), "reports", `${stem}-${task.id}`)),
  });
  return { ...run, task };
}

/** Checks all that can be checked, chooses the workers and stores the task. It briefs nobody. */
export async function startTask(run: Run, wishes: Wishes): Promise<Job> {
  const { ledger } = run.crew;
  const subject = await subjectOf(wishes);
  const { checkout, slug, request, branch } = subject;
  const sql = "SELECT * FROM driver_tasks WHERE checkout = ? AND branch = ? ORDER BY id DESC LIMIT 1";
  return await withSeating(run, async () => {
    const earlier = ledger.get<Task>(sql, checkout, branch);
    const repeated = repeatedTask(run, earlier, subject, wishes);
    if (repeated) return claimTask(run, repeated, wishes.terms);
    if (earlier?.state === "abandoned") await requireVacated({ ...run, task: earlier });
    const [access, [base, sha], { text: issue, comments }] = await Promise.all([
      accessTo(subject, wishes),
      startingPoint(subject, wishes.base),
      textOf(request, slug),
    ]);
    run.remarks.comments = comments;
    const { owns, permission } = access;
    run.remarks.authority = authorityValues(
      { repo: slug, authorized: Boolean(owns) },
      permission ?? undefined,
    ).AUTHORITY_STATEMENT;
    await hire(run, checkout, wishes.hire, `${checkout}:${branch}:${earlier?.id}`);
    const team = await seatTeam(run, subject, Boolean(wishes.terms.folds));
    const preparation: Place[] = [
      { role: "reviewer", mode: "A", worker: team.reviewer },
      { role: "tester", mode: "A", worker: team.tester },
    ];
    const development: Place = { role: "developer", mode: "implement", worker: team.developer };
    return ledger.transaction(() => {
      const job = record(run, subject, { ...access, ...wishes.terms, issue, base });
      for (const worker of Object.values(team)) reserveWorker(job, worker);
      openStage(
        job,
        { kind: "build", sha },
        [...(wishes.prepares ? preparation : []), development],
        wishes.notes,
      );
      return job;
    });
  });
}
