import { withLock } from "../ledger/lock.ts";
import { Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { complaint, type Finished, type RunOptions, runProgram } from "../util/subprocess.ts";
import { type Repository, repositoryAt } from "./repository.ts";

/** Git must not prompt, must answer in English, and must not inherit the caller's GIT_DIR and the like. */
const ENV = {
  GIT_TERMINAL_PROMPT: "0",
  LANGUAGE: "en",
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

/** Settings of the user's that would change the output that is parsed here. */
const PLAIN_OUTPUT = ["-c", "log.showSignature=false", "-c", "color.ui=false"];

/** For a command that writes out files, and so may download large ones. */
export const CHECKOUT_MS = 3_600_000;

type GitOptions = Pick<RunOptions, "env" | "input" | "timeoutMs">;

export function tryGit(folder: string, args: string[], options: GitOptions = {}): Promise<Finished> {
  const env = { ...ENV, ...options.env };
  // Detached, so that git finishes if we are killed. A killed git leaves locks, or half a worktree that breaks fetches.
  return runProgram("git", ["-C", folder, ...PLAIN_OUTPUT, ...args], { ...options, env, detached: true });
}

export async function git(folder: string, args: string[], options?: GitOptions): Promise<string> {
  const finished = await tryGit(folder, args, options);
  if (finished.exit === 0) return finished.stdout.trimEnd();
  throw new Fault(
    "git_error",
    `git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed in "${folder}": ${complaint(finished)}`,
    {
      kind: "tool",
      next: `Deal with what git says, until this works: ${shellLine("git", "-C", folder, ...args)}`,
    },
  );
}

/** For a command that lists paths with `-z`. */
export async function gitPaths(folder: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(folder, args, options)).split("\0").filter(Boolean);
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

/**
 * Makes a commit that is for Drover's own use and never lands, so it needs neither the user's name nor their key.
 * It takes its time from its first parent, so the same arguments always give the same commit.
 */
export async function scratchCommit(
  folder: string,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const date = parents[0]
    ? await git(folder, ["show", "-s", "--format=%cI", parents[0]])
    : "2000-01-01T00:00:00Z";
  const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Drover"],
    [`GIT_${role}_EMAIL`, "drover@localhost"],
    [`GIT_${role}_DATE`, date],
  ]);
  const args = [
    "commit-tree",
    "--no-gpg-sign",
    ...parents.flatMap((parent) => ["-p", parent]),
    "-m",
    message,
    tree,
  ];
  return await git(folder, args, { env: Object.fromEntries(identity) });
}

/** The refs at or below `prefix`, each with its commit. */
export async function refsUnder(folder: string, prefix: string): Promise<Map<string, string>> {
  const listed = await git(folder, ["for-each-ref", "--format=%(refname) %(objectname)", prefix]);
  return new Map(listed.split("\n").flatMap((line) => (line ? [line.split(" ") as [string, string]] : [])));
}
