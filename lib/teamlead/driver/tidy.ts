import { commitOf, currentBranch, git } from "../../git/git.ts";
import { remoteTip } from "../../git/hosting.ts";
import { hasLanded } from "../../git/landed.ts";
import { fetchOrigin } from "../../git/origin.ts";
import { removeWorktree } from "../../git/removal.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { TaskContext } from "./context.ts";
import { openTasks, type Task } from "./tables.ts";

interface Kept {
  what: string;
  why: string;
  next?: string;
}

export interface Tidied {
  /** What became of the shared checkout. */
  checkout?: string;
  /** Worktrees, and branches. */
  removed: string[];
  deleted: string[];
  kept: Kept[];
}

/** Moves the local base branch up to origin's, whether or not the shared checkout has it out. */
async function fastForward({ checkout, base }: Task): Promise<string> {
  const local = base.replace(/^origin\//, "");
  if ((await currentBranch(checkout)) === local) await git(checkout, ["merge", "--quiet", "--ff-only", base]);
  else if (await commitOf(checkout, `refs/heads/${local}`))
    await git(checkout, ["fetch", "--quiet", ".", `refs/remotes/${base}:refs/heads/${local}`]);
  else return `it has no branch ${local}`;
  return `${local} is up to date with ${base}`;
}

async function deleteLocal(task: Task): Promise<boolean> {
  const sha = await commitOf(task.checkout, `refs/heads/${task.branch}`);
  if (!sha || !(await hasLanded({ ...task, sha }))) return false;
  await git(task.checkout, ["branch", "--quiet", "-D", task.branch]);
  return true;
}

/** The lease keeps a commit that somebody pushes in between. */
async function deleteRemote(task: Task, sha: string | undefined): Promise<boolean> {
  const { checkout, branch } = task;
  if (!sha || !(await hasLanded({ ...task, sha }))) return false;
  await git(checkout, [
    "push",
    "--quiet",
    `--force-with-lease=refs/heads/${branch}:${sha}`,
    "origin",
    `:refs/heads/${branch}`,
  ]);
  return true;
}

/** Removes what would lose no work. `inUse` names the worker that is still at work in a worktree. */
export async function tidy(
  { crew, task }: TaskContext,
  worktrees: string[],
  inUse: Map<string, string>,
): Promise<Tidied> {
  const tidied: Tidied = { removed: [], deleted: [], kept: [] };
  const orKeep = async <T>(what: string, step: () => Promise<T>): Promise<T | undefined> => {
    const result = await caught(step);
    if (!(result instanceof Fault)) return result;
    tidied.kept.push({ what, why: result.message, next: result.next });
    return undefined;
  };
  const isSuccessor = ({ checkout, branch, worktree }: Task): boolean =>
    worktree === task.worktree || (checkout === task.checkout && branch === task.branch);
  if (openTasks(crew.ledger).some(isSuccessor)) return tidied;
  for (const path of worktrees) {
    const user = inUse.get(path);
    if (user)
      tidied.kept.push({
        what: path,
        why: `${user} is still at work there`,
        next: "Let it end, or have a person stop it",
      });
    else if (await orKeep(path, () => removeWorktree(path))) tidied.removed.push(path);
  }
  if (task.state === "abandoned") return tidied;
  const remote = `origin/${task.branch}`;
  const [tip] = await Promise.all([
    task.owns && !task.read_only ? orKeep(remote, () => remoteTip(task.checkout, task.branch)) : undefined,
    fetchOrigin(task.checkout),
  ]);
  tidied.checkout = await orKeep(task.checkout, () => fastForward(task));
  const isCheckedOut = tidied.kept.some(({ what }) => what === task.worktree);
  if (await orKeep(remote, () => deleteRemote(task, tip))) tidied.deleted.push(remote);
  if (!isCheckedOut && (await orKeep(task.branch, () => deleteLocal(task)))) tidied.deleted.push(task.branch);
  return tidied;
}
