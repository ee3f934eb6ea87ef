import { existsSync } from "node:fs";
import { Fault } from "../util/fault.ts";
import { canonical } from "../util/paths.ts";
import { shellLine } from "../util/shell.ts";
import { head } from "../util/text.ts";
import { git, tryGit, withWorktrees } from "./git.ts";
import { type Repository, repositoryAt } from "./repository.ts";

/** What removing this worktree would lose, if anything. */
export async function unsavedWork(path: string): Promise<Fault | undefined> {
  if (!existsSync(path)) return undefined;
  const [changes, holder] = await Promise.all([
    git(path, [
      "--no-optional-locks",
      "status",
      "--porcelain",
      "--untracked-files=normal",
      "--ignore-submodules=none",
    ]),
    git(path, ["for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads", "refs/remotes"]),
  ]);
  if (changes) {
    return new Fault("worktree_dirty", `The worktree "${path}" has changes that are not committed`, {
      next: `Commit, move or delete them, then repeat the command: ${shellLine("git", "-C", path, "status")}`,
      details: { worktree: path, changes: head(changes, 1000) },
    });
  }
  if (holder) return undefined;
  return new Fault("worktree_unsaved", `The worktree "${path}" is at a commit that is on no branch`, {
    next: `Keep it, then repeat the command: ${shellLine("git", "-C", path, "branch")} <name>`,
    details: { worktree: path },
  });
}

/** Removes a linked worktree, unless that would lose work. Its branch stays. False if it was not there. */
export async function removeWorktree(path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const there = repositoryAt(path);
  if (there?.top !== canonical(path) || there.gitDir === there.commonDir) {
    throw new Fault("not_a_worktree", `"${path}" is not a linked worktree, so it was left alone`, {
      next: "Look at what it holds, and remove it by hand",
    });
  }
  const loss = await unsavedWork(path);
  if (loss) throw loss;
  await withWorktrees(there, () => git(there.commonDir, ["worktree", "remove", there.top]));
  return true;
}

/**
 * Takes back a worktree that this command made and that no agent has worked in, whatever its setup left.
 * Give `newBranch` only if this command made that too; it goes only while its commits are on another.
 */
export function discardWorktree(repository: Repository, path: string, newBranch?: string): Promise<void> {
  return withWorktrees(repository, async () => {
    await tryGit(repository.top, ["worktree", "remove", "--force", path]);
    if (!newBranch) return;
    const ref = `refs/heads/${newBranch}`;
    const holders = await tryGit(repository.top, [
      "for-each-ref",
      "--count=2",
      "--contains",
      ref,
      "refs/heads",
      "refs/remotes",
    ]);
    if (holders.stdout.trim().includes("\n")) await tryGit(repository.top, ["branch", "-D", newBranch]);
  });
}
