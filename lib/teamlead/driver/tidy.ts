import { deleteLandedBranch, fastForward, type Landing } from "../../git/branches.ts";
import { commitOf } from "../../git/git.ts";
import { hasRemote } from "../../git/origin.ts";
import { removeWorktree, type Trashed } from "../../git/removal.ts";
import { identityOf } from "../../git/repository.ts";
import { withLock } from "../../ledger/lock.ts";
import { caught, Fault } from "../../util/fault.ts";
import { forgeOf, type TaskContext } from "./context.ts";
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

/** Moves the local base branch up to the remote's, whether or not the shared checkout has it out. */
async function updateBase(context: TaskContext): Promise<string> {
  const { checkout } = context.task;
  const forge = await forgeOf(context);
  const base = await forge.base(context.task.base);
  const tip = await forge.baseTip(base);
  if (!tip || !(await commitOf(checkout, `refs/heads/${base.branch}`)))
    return `it has no branch ${base.branch}`;
  // The checkout's branch follows the fork, and no change of this task is in the parent yet.
  if (forge.reach === "pull_request") return `${base.branch} was left as it is`;
  // Tasks that end together would meet at the checkout's index.
  await withLock(`the base branches of ${identityOf(checkout)}`, () =>
    fastForward(checkout, base.branch, tip),
  );
  return `${base.branch} is up to date${base.ref === base.branch ? "" : ` with ${base.ref}`}`;
}

/** Whether an open task has taken up the worktree or the branch of one that ended. */
export const isSuccessor = (open: Task, ended: Task): boolean =>
  open.worktree === ended.worktree || (open.branch === ended.branch && isInRepository(open, ended.checkout));

export async function landingOf({ checkout, base, merged_sha }: Task): Promise<Required<Landing>> {
  const place = (await hasRemote(checkout)) ? "remotes" : "heads";
  return { base: `refs/${place}/${base}`, merged: merged_sha ? [merged_sha] : [] };
}

/** Removes what would lose no work. `inUse` names the worker that is still at work in a worktree. */
export async function tidy(
  context: TaskContext,
  worktrees: string[],
  inUse: Map<string, string>,
): Promise<Tidied> {
  const { crew, task } = context;
  const tidied: Tidied = { removed: [], deleted: [], kept: [], trash: [] };
  const orKeep = async <T>(what: string, step: () => Promise<T>): Promise<T | undefined> => {
    const result = await caught(step);
    if (!(result instanceof Fault)) return result;
    tidied.kept.push({ what, why: result.message, next: result.next });
    return undefined;
  };
  if (openTasks(crew.ledger).some((other) => isSuccessor(other, task))) return tidied;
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
  tidied.checkout = await orKeep(task.checkout, () => updateBase(context));
  if (!task.made_branch) return tidied;
  const isRemote = await hasRemote(task.checkout);
  const landing = await landingOf(task);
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
  if (isRemote && task.owns && !task.read_only) await deleteBranch("origin");
  if (!tidied.kept.some(({ what }) => what === task.worktree)) await deleteBranch();
  return tidied;
}
