import { Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { startProgram } from "../util/subprocess.ts";
import { CHECKOUT_MS, commitOf, git, isAncestor, requireRepository, tryGit } from "./git.ts";
import { fetchBranches } from "./origin.ts";
import { operationIn } from "./repository.ts";

/** What shows that a commit's work is safe without its branch. */
export interface Landing {
  /** The ref or commit that the work went into. */
  base: string;
  /** Commits that the forge merged. After a squash or a rebase they are no ancestors of the base. */
  merged?: string[];
}

/** The worktree that has this branch checked out, if any. */
async function worktreeOn(checkout: string, branch: string): Promise<string | undefined> {
  return (
    (await git(checkout, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`])) || undefined
  );
}

export async function hasLanded(
  checkout: string,
  tip: string,
  { base, merged = [] }: Landing,
): Promise<boolean> {
  return merged.includes(tip) || (await isAncestor(checkout, tip, base));
}

/**
 * Deletes a branch that Drover made, here or on `remote`, if its tip has landed and has not moved meanwhile.
 * Gives `unmerged` for a branch that has more.
 */
export async function deleteLandedBranch(
  checkout: string,
  branch: string,
  landing: Landing,
  remote?: string,
): Promise<"deleted" | "absent" | "unmerged"> {
  const ref = `refs/heads/${branch}`;
  const tracking = `refs/remotes/${remote}/${branch}`;
  const isOnRemote =
    remote !== undefined && (await fetchBranches(checkout, [branch], remote))[0] !== undefined;
  const tip = await commitOf(checkout, remote ? tracking : ref);
  if (!tip) return "absent";
  if (!(await hasLanded(checkout, tip, landing))) return remote && !isOnRemote ? "absent" : "unmerged";
  if (remote) {
    // A deletion sends no code for a pre-push hook to test.
    const push = ["push", "--quiet", "--no-verify", `--force-with-lease=${ref}:${tip}`, remote, `:${ref}`];
    if (isOnRemote) await git(checkout, push);
    await git(checkout, ["update-ref", "-d", tracking]);
    return isOnRemote ? "deleted" : "absent";
  }
  const worktree = await worktreeOn(checkout, branch);
  if (worktree) {
    throw new Fault("worktree_in_use", `The branch ${branch} is checked out in "${worktree}"`, {
      next: "Switch that checkout to another branch, then repeat the command",
    });
  }
  await git(checkout, ["update-ref", "-d", ref, tip]);
  await tryGit(checkout, ["config", "--remove-section", `branch.${branch}`]);
  return "deleted";
}

/** Moves a local branch forward to a commit. It overwrites none of the person's files, ignored ones included. */
export async function fastForward(checkout: string, branch: string, commit: string): Promise<void> {
  if (await isAncestor(checkout, commit, `refs/heads/${branch}`)) return;
  const worktree = await worktreeOn(checkout, branch);
  if (!worktree) {
    // This refuses anything but a fast-forward, and a branch that is being rebased or bisected.
    await git(checkout, ["fetch", "--quiet", "--no-write-fetch-head", ".", `${commit}:refs/heads/${branch}`]);
    return;
  }
  const operation = operationIn(requireRepository(worktree));
  if (operation) {
    throw new Fault(
      "worktree_in_use",
      `"${worktree}" is in the middle of ${operation}, so ${branch} was not moved`,
      {
        next: `Finish it or abort it, then repeat the command: ${shellLine("git", "-C", worktree, "status")}`,
      },
    );
  }
  const flags = ["--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash"];
  await git(worktree, ["-c", "core.hooksPath=/dev/null", "merge", ...flags, commit], {
    timeoutMs: CHECKOUT_MS,
  });
  // A post-merge hook often installs packages, so it runs by itself and nobody waits for it.
  startProgram("git", ["hook", "run", "--ignore-missing", "post-merge", "--", "0"], worktree);
}
