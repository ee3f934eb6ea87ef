import { deleteLandedBranch, fastForward } from "../../git/branches.ts";
import { commitOf } from "../../git/git.ts";
import { fetchBranches } from "../../git/origin.ts";
import { pullsOf } from "../../git/pull-request.ts";
import { removeWorktree, type Trashed } from "../../git/removal.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { TaskContext } from "./context.ts";
import { isInRepository } from "./naming.ts";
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
  trash: Trashed[];
}

/** Moves the local base branch up to origin's, whether or not the shared checkout has it out. */
async function updateBase({ checkout, base }: Task): Promise<string> {
  const local = base.replace(/^origin\//, "");
  const [tip] = await fetchBranches(checkout, [local]);
  if (!tip || !(await commitOf(checkout, `refs/heads/${local}`))) return `it has no branch ${local}`;
  await fastForward(checkout, local, tip);
  return `${local} is up to date with ${base}`;
}

/** The branch's commits that a pull request into the task's base was merged at. */
async function mergedCommits({ slug, branch, base, pr_number }: Task): Promise<string[]> {
  const pulls = pr_number ? await pullsOf(slug, branch) : [];
  return pulls.flatMap((pull) =>
    pull.state === "MERGED" && `origin/${pull.baseRefName}` === base ? pull.headRefOid : [],
  );
}

/** Removes what would lose no work. `inUse` names the worker that is still at work in a worktree. */
export async function tidy(
  { crew, task }: TaskContext,
  worktrees: string[],
  inUse: Map<string, string>,
): Promise<Tidied> {
  const tidied: Tidied = { removed: [], deleted: [], kept: [], trash: [] };
  const orKeep = async <T>(what: string, step: () => Promise<T>): Promise<T | undefined> => {
    const result = await caught(step);
    if (!(result instanceof Fault)) return result;
    tidied.kept.push({ what, why: result.message, next: result.next });
    return undefined;
  };
  const isSuccessor = (other: Task): boolean =>
    other.worktree === task.worktree ||
    (other.branch === task.branch && isInRepository(other, task.checkout));
  if (openTasks(crew.ledger).some(isSuccessor)) return tidied;
  for (const path of worktrees) {
    const user = inUse.get(path);
    if (user)
      tidied.kept.push({
        what: path,
        why: `${user} is still at work there`,
        next: "Let it end, or have a person stop it",
      });
    else
      await orKeep(path, async () => {
        const trashed = await removeWorktree(path);
        tidied.removed.push(path);
        if (trashed) tidied.trash.push(trashed);
      });
  }
  if (task.state === "abandoned") return tidied;
  tidied.checkout = await orKeep(task.checkout, () => updateBase(task));
  if (!task.made_branch) return tidied;
  const landing = { base: `refs/remotes/${task.base}`, merged: await mergedCommits(task) };
  const deleteBranch = async (remote?: string): Promise<void> => {
    const what = remote ? `${remote}/${task.branch}` : task.branch;
    const result = await orKeep(what, () => deleteLandedBranch(task.checkout, task.branch, landing, remote));
    if (result === "deleted") tidied.deleted.push(what);
    // Before a merge, a branch is meant to stay.
    if (result === "unmerged" && landing.merged.length > 0) {
      const why = "It is not at the commit that was merged";
      tidied.kept.push({ what, why, next: "Propose what it has in a new task, or delete it by hand" });
    }
  };
  if (task.owns && !task.read_only) await deleteBranch("origin");
  if (!tidied.kept.some(({ what }) => what === task.worktree)) await deleteBranch();
  return tidied;
}
