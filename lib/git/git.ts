import { withLock } from "../ledger/lock.ts";
import { Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { complaint, type Finished, runProgram } from "../util/subprocess.ts";
import { type Repository, repositoryAt } from "./repository.ts";

/** No prompt can be answered here, and a caller's own repository must not leak in. */
const ENV = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

export function tryGit(folder: string, args: string[], env: Record<string, string> = {}): Promise<Finished> {
  // A killed git leaves its locks behind, or half a worktree that makes every later fetch fail.
  return runProgram("git", ["-C", folder, ...args], { env: { ...ENV, ...env }, detached: true });
}

export async function git(folder: string, args: string[], env?: Record<string, string>): Promise<string> {
  const finished = await tryGit(folder, args, env);
  if (finished.exit === 0) return finished.stdout.trimEnd();
  throw new Fault("git_error", `git ${args[0]} failed in "${folder}": ${complaint(finished)}`, {
    kind: "tool",
    next: `Deal with what git says, until this works: ${shellLine("git", "-C", folder, ...args)}`,
  });
}

export function requireRepository(folder: string): Repository {
  const repository = repositoryAt(folder);
  if (repository) return repository;
  throw new Fault("not_a_repository", `"${folder}" is not in a git repository`, {
    next: "Give the path of a git checkout",
  });
}

/** Git can fail when two of its worktree commands or fetches run side by side in one repository. */
export function withWorktrees<T>(repository: Repository, job: () => Promise<T>): Promise<T> {
  return withLock(`the worktrees of ${repository.commonDir}`, job, 300_000);
}

/** The commit that `ref` names, if it names one. */
export async function commitOf(folder: string, ref: string): Promise<string | undefined> {
  const { exit, stdout } = await tryGit(folder, [
    "rev-parse",
    "-q",
    "--verify",
    "--end-of-options",
    `${ref}^{commit}`,
  ]);
  return exit === 0 ? stdout.trim() : undefined;
}

export async function currentBranch(folder: string): Promise<string | undefined> {
  return (await git(folder, ["branch", "--show-current"])) || undefined;
}

export async function isAncestor(folder: string, older: string, newer: string): Promise<boolean> {
  return (await tryGit(folder, ["merge-base", "--is-ancestor", older, newer])).exit === 0;
}
