import { existsSync } from "node:fs";
import { commitOf, git, tryGit } from "../git/git.ts";
import { checkoutOf, repositoryAt } from "../git/repository.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import { stagesOf } from "../teamlead/driver/tables.ts";
import type { Task } from "../teamlead/mod.ts";

/** What `git diff` is to compare. With one commit, it compares the files in `folder` as they are now. */
export interface Change {
  folder: string;
  commits: string[];
}

export interface ChangedFile {
  path: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

async function forkPoint(folder: string, base: string, tip: string): Promise<string | undefined> {
  const { exit, stdout } = await tryGit(folder, ["merge-base", "--end-of-options", base, tip]);
  return exit === 0 ? stdout.trim() : undefined;
}

/** A task's work so far, with what its developer has not committed. Undefined if it has none, or that is gone. */
export async function changeOfTask(ledger: Ledger, task: Task): Promise<Change | undefined> {
  const { checkout, worktree, base, branch, merged_sha, state } = task;
  if (!existsSync(checkout)) return undefined;
  if (state === "open" && !merged_sha && existsSync(worktree)) {
    const from = await forkPoint(worktree, base, "HEAD");
    return from ? { folder: worktree, commits: [from] } : undefined;
  }
  const stages = stagesOf(ledger, task);
  const landed: string | undefined = JSON.parse(stages.at(-1)?.hold ?? "{}").merged?.commit;
  const tip = await commitOf(checkout, merged_sha ?? `refs/heads/${branch}`);
  // After a squash, git drops the branch's own commits in time.
  if (!tip) return landed ? { folder: checkout, commits: [`${landed}^`, landed] } : undefined;
  const before = !merged_sha ? base : landed && landed !== tip ? `${landed}^` : (stages[0]?.sha ?? base);
  const from = await forkPoint(checkout, before, tip);
  return from ? { folder: checkout, commits: [from, tip] } : undefined;
}

/** A worker's worktree against what the person has checked out, or else the uncommitted changes where it works. */
export async function changeOfWorker({ cwd }: Worker): Promise<Change | undefined> {
  if (!cwd || !existsSync(cwd) || !repositoryAt(cwd)) return undefined;
  const theirs = await commitOf(checkoutOf(cwd), "HEAD");
  const from = theirs && (await forkPoint(cwd, theirs, "HEAD"));
  return from ? { folder: cwd, commits: [from] } : undefined;
}

/** It takes no lock that a worker's git could meet, and runs no program that the repository's attributes name. */
export function diffOf({ folder, commits }: Change, ...flags: string[]): Promise<string> {
  const plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-relative"];
  return git(folder, ["-c", "diff.autoRefreshIndex=false", "diff", ...plain, ...flags, ...commits, "--"]);
}

export async function changedFiles(change: Change): Promise<ChangedFile[]> {
  const entries = (await diffOf(change, "--numstat", "--no-renames", "-z")).split("\0").filter(Boolean);
  return entries.map((entry) => {
    const [added, removed, ...path] = entry.split("\t");
    const lines = (count: string | undefined): number | null => (count === "-" ? null : Number(count));
    return { path: path.join("\t"), added: lines(added), removed: lines(removed) };
  });
}
