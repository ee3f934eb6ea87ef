import { requireTip } from "../../forge/bases.ts";
import type { Base } from "../../forge/forge.ts";
import { commitOf, git, isAncestor, tryGit } from "../../git/git.ts";
import { Fault } from "../../util/fault.ts";
import { head, plain } from "../../util/text.ts";
import { type Draft, draftOf, resolveDependencies, storeDependencies } from "../backlog/drafts.ts";
import { findAuthorsInGit } from "../gate/authors.ts";
import { hire } from "../pool/hire.ts";
import { lookAtPool } from "../pool/pool.ts";
import { requireTeam } from "../pool/staffing.ts";
import { measureTeam } from "../seating/measure.ts";
import { recordSensitive } from "../weakened/record.ts";
import { requireWorktreeFree } from "./at-work.ts";
import { claimTask, type DriverContext, ownTasks, type TaskContext, withSeating } from "./context.ts";
import { sourceOf, textOf } from "./issue.ts";
import { branchesLike, earlierTask, freshBranch } from "./naming.ts";
import { NO_NOTES, withNote } from "./notes.ts";
import {
  accessTo,
  buildSeats,
  noticeUnpushed,
  recordTask,
  repeatedTask,
  type Target,
  type Terms,
  targetOf,
} from "./record.ts";
import { JUDGES, openStage } from "./stages.ts";
import { currentStage, type Task } from "./tables.ts";

interface StartRequest extends Terms {
  /** Undefined only with `verify`. */
  issue?: string;
  branch?: string;
  /** The branch is written already, and goes straight to the judges. */
  verify: boolean;
}

/** Where a task's work starts. */
interface StartingPoint {
  branch: string;
  base: Base;
  baseTip: string;
  /** The branch's tips, if it exists already. */
  pushed: string | undefined;
  local: string | undefined;
}

const LOG_CHARACTERS = 8000;

async function startingPoint(
  { checkout, forge }: Target,
  branch: string,
  wanted?: string,
): Promise<StartingPoint> {
  const [base, usual] = await Promise.all([
    forge.base(wanted),
    wanted ? forge.base().catch(() => undefined) : undefined,
  ]);
  const checked = await tryGit(checkout, ["check-ref-format", `refs/heads/${branch}`]);
  if (checked.exit !== 0 || [base.branch, usual?.branch].includes(branch)) {
    throw new Fault("bad_branch", `A task cannot work on the branch "${branch}"`, {
      next: "Give --branch a valid name, other than the base and the default branch",
    });
  }
  const [baseTip, pushed, local] = await Promise.all([
    requireTip(forge, base),
    forge.branchTip(branch),
    commitOf(checkout, `refs/heads/${branch}`),
  ]);
  return { branch, base, baseTip, pushed, local };
}

/** For the lead and the developer, who would otherwise take the branch's commits for this task's own. */
function continuation(
  { branch, base, pushed, local }: StartingPoint,
  earlier: Task | undefined,
): string | undefined {
  if (!pushed && !local) return undefined;
  const origin = earlier ? `the ${earlier.state} task ${earlier.name}` : "before this task";
  return `The branch ${branch} is not new: it is from ${origin}. Whatever it has beyond ${base.ref} will be reviewed and merged with this work`;
}

/** The commit of an existing branch that is to be verified: its newer tip, here or on the remote. */
async function commitToVerify(checkout: string, start: StartingPoint, readOnly = false): Promise<string> {
  const { branch, base, baseTip, local } = start;
  const pushed = readOnly ? undefined : start.pushed;
  const refuse = (problem: string, next: string): Fault =>
    new Fault("bad_branch", `The branch ${branch} ${problem}`, { next });
  const sha = pushed && (!local || (await isAncestor(checkout, local, pushed))) ? pushed : local;
  if (!sha)
    throw refuse("does not exist", "Name a branch that exists, or leave --verify out to have it written");
  if (pushed && !(await isAncestor(checkout, pushed, sha)))
    throw refuse(
      `and origin/${branch} have diverged`,
      "Merge or push, so that one holds the other, and repeat the command",
    );
  if (await isAncestor(checkout, sha, baseTip))
    throw refuse(`has nothing that ${base.ref} lacks`, "Name a branch with new commits");
  return sha;
}

/** With no task text, the judges go by what the branch's commits say of themselves. */
async function textFromCommits(checkout: string, { baseTip }: StartingPoint, sha: string): Promise<string> {
  const log = (format: string): Promise<string> =>
    git(checkout, ["log", "--reverse", "--no-merges", `--format=${format}`, `${baseTip}..${sha}`, "--"]);
  const [subjects, messages] = await Promise.all([log("%s"), log("%B")]);
  const about =
    "This change is written already. Its criteria are that it does what its commits say, with tests, and breaks nothing:";
  return plain(
    [subjects.split("\n")[0], about, head(messages, LOG_CHARACTERS).replace(/^/gm, "> ")].join("\n\n"),
  );
}

/** Whether a finished task's branch has gained commits since it was verified, which makes it new work. */
async function hasMovedOn(
  { crew }: DriverContext,
  { forge, checkout }: Target,
  earlier: Task,
): Promise<boolean> {
  const tip =
    (await commitOf(checkout, `refs/heads/${earlier.branch}`)) ?? (await forge.branchTip(earlier.branch));
  const verified = currentStage(crew.ledger, earlier).sha;
  return (
    earlier.state === "finished" && Boolean(tip && verified && !(await isAncestor(checkout, tip, verified)))
  );
}

async function staff(
  driver: DriverContext,
  work: Pick<Task, "checkout" | "branch">,
  asked: StartRequest,
  earlier?: Task,
): Promise<void> {
  const { checkout, branch } = work;
  const occasion = `${checkout}:${branch}:${earlier?.id}`;
  await hire(driver, { checkout, kinds: asked.hire ?? [], occasion, counts: ({ isRunning }) => isRunning });
  const team = requireTeam(
    driver,
    await lookAtPool(driver),
    work,
    Boolean(asked.terms?.folds),
    !asked.verify,
  );
  // With other tasks open, their seats would have to wait for the usage screens.
  if (ownTasks(driver.crew).length === 0)
    await measureTeam(
      driver.crew,
      team.map(({ worker }) => worker),
    );
}

/** Checks all that can be checked, and stores the task. It seats and briefs nobody. */
export async function startTask(driver: DriverContext, asked: StartRequest): Promise<TaskContext> {
  const { ledger } = driver.crew;
  const target = await targetOf(driver, asked.repo);
  const { checkout, forge } = target;
  const given: Draft = asked.issue
    ? draftOf(asked.issue, forge.repo)
    : { given: "", request: { text: `Verify ${asked.branch}` }, text: "" };
  const { request } = given;
  return await withSeating(driver, async () => {
    const earlier = earlierTask(ledger, checkout, request, asked.branch);
    const isNewWork = asked.verify && earlier && (await hasMovedOn(driver, target, earlier));
    const repeated = !isNewWork && repeatedTask(driver, earlier, request, asked);
    if (repeated) return claimTask(driver, repeated, asked.terms);
    if (earlier?.state === "abandoned") await requireWorktreeFree({ ...driver, task: earlier });
    const branch =
      asked.branch ??
      earlier?.branch ??
      freshBranch(ledger, checkout, request, await branchesLike(checkout, [request]));
    const [access, start, { text, comments }] = await Promise.all([
      accessTo(driver, target, asked),
      startingPoint(target, branch, asked.base),
      textOf(request, forge),
    ]);
    const { base, baseTip } = start;
    const draft = { ...given, text };
    const links = await resolveDependencies(driver, target, base, asked.verify ? [] : [draft]);
    const sha = asked.verify ? await commitToVerify(checkout, start, asked.readOnly) : undefined;
    const notice = sha ? undefined : continuation(start, earlier);
    Object.assign(driver.remarks, { continues: notice, comments });
    await noticeUnpushed(driver, checkout, base, baseTip);
    if (sha)
      await Promise.all([
        recordSensitive(ledger, checkout, base.ref, sha),
        findAuthorsInGit(ledger, { checkout, branch }, sha),
      ]);
    await staff(driver, { checkout, branch }, asked, earlier);
    if (sha && sha !== start.pushed && !asked.readOnly)
      await git(checkout, ["push", "--quiet", "--no-follow-tags", "origin", `${sha}:refs/heads/${branch}`]);
    const issue = sha && !asked.issue ? await textFromCommits(checkout, start, sha) : text;
    return ledger.transaction(() => {
      const made_branch = start.pushed || start.local ? (earlier?.made_branch ?? 0) : 1;
      const place = { branch, base: base.ref, worktree: earlier?.worktree, made_branch };
      const context = recordTask(driver, target, {
        ...access,
        ...asked.terms,
        ...place,
        issue,
        source: sourceOf(request),
      });
      const { notes = NO_NOTES } = asked;
      const isQueued = storeDependencies(ledger, context.task, links.get(draft) ?? []);
      if (sha) openStage(context, { kind: "verify", sha }, JUDGES, notes);
      else {
        const fields = isQueued ? { opened_at: null } : { sha: baseTip };
        openStage(
          context,
          { kind: "build", ...fields },
          buildSeats(asked),
          notice ? withNote(notes, "developer", `${notice}.`) : notes,
        );
      }
      return context;
    });
  });
}
