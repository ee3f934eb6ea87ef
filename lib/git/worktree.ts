import { existsSync, readdirSync, statSync } from "node:fs";
import { Fault } from "../util/fault.ts";
import { commitOf, currentBranch, git, isAncestor } from "./git.ts";
import { isLinked, linkedWorktrees, type Repository, repositoryAt } from "./repository.ts";

export const PROVISIONED = ["created", "attached", "already-provisioned"] as const;
export type Provisioned = (typeof PROVISIONED)[number];

/** On `branch`, made from `base` if it is new; or, with no branch, detached at `base`. */
export interface WorktreePlan {
  path: string;
  branch?: string | undefined;
  base: string;
}

function occupied(path: string, problem: string): Fault {
  return new Fault("path_occupied", `"${path}" ${problem}`, {
    kind: "tool",
    next: "Choose another path. If it is a worktree that is no longer needed, remove it with the verb remove-worktree",
  });
}

async function requireCommit(repository: Repository, ref: string): Promise<string> {
  const commit = await commitOf(repository.top, ref);
  if (commit) return commit;
  throw new Fault("unknown_ref", `"${ref}" is not a commit in "${repository.top}"`, {
    next: "Name a branch or a SHA that has been pushed",
  });
}

async function checkExisting(repository: Repository, { path, branch, base }: WorktreePlan): Promise<void> {
  const there = repositoryAt(path);
  if (there?.top !== path || there.commonDir !== repository.commonDir || !isLinked(there)) {
    throw occupied(path, "holds something other than a worktree of this repository");
  }
  const found = (await currentBranch(path)) ?? (await commitOf(path, "HEAD"));
  const wanted = branch ?? (await requireCommit(repository, base));
  if (found !== wanted) throw occupied(path, `is a worktree at ${found}, not at ${wanted}`);
}

/** Git keeps a worktree whose folder was deleted on its books, with its branch. This drops that one alone. */
async function forgetDeleted({ top, commonDir }: Repository, path: string): Promise<void> {
  if (!existsSync(path) && linkedWorktrees(commonDir).includes(path))
    await git(top, ["worktree", "remove", path]);
}

/**
 * Adds a worktree without its files, which is quick in any repository. It never resets a branch: one that exists
 * keeps all that it has. `path` is canonical.
 */
export async function addWorktree(repository: Repository, plan: WorktreePlan): Promise<Provisioned> {
  const { path, branch, base } = plan;
  if (existsSync(path) && !(statSync(path).isDirectory() && readdirSync(path).length === 0)) {
    await checkExisting(repository, plan);
    return "already-provisioned";
  }
  await forgetDeleted(repository, path);
  const add = (...args: string[]): Promise<string> =>
    git(repository.top, ["worktree", "add", "--quiet", "--no-checkout", ...args]);
  if (!branch) {
    await add("--detach", path, await requireCommit(repository, base));
    return "created";
  }
  const remoteRef = `refs/remotes/origin/${branch}`;
  const [local, remote] = await Promise.all(
    [`refs/heads/${branch}`, remoteRef].map((ref) => commitOf(repository.top, ref)),
  );
  if (!local && !remote) {
    await add("--no-track", "-b", branch, path, await requireCommit(repository, base));
    return "created";
  }
  await (local ? add(path, branch) : add("-b", branch, path, remoteRef));
  const isBehind = local && remote && local !== remote && (await isAncestor(path, local, remote));
  if (isBehind) await git(path, ["update-ref", "-m", "fast-forward", "HEAD", remote, local]);
  return "attached";
}
