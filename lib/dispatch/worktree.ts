import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { deleteLandedBranch, fastForward } from "../git/branches.ts";
import { git, requireRepository } from "../git/git.ts";
import { provision } from "../git/provision.ts";
import { removeWorktree } from "../git/removal.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught } from "../util/fault.ts";
import { canonical } from "../util/paths.ts";
import { filesAt, type JobRow } from "./jobs.ts";

export interface Workplace {
  cwd: string;
  worktree?: string;
  branch?: string;
  /** Set when the job goes on from what an earlier job of its name left. */
  note?: string;
}

export const branchOf = (name: string): string => `herd/${name}`;
const pathOf = (home: string, name: string): string => canonical(filesAt(home, "worktrees", name));

/** Gives a function that says, for a job's name, whether its worktree and its branch are still to be created. */
export async function surveyWorktrees(
  home: string,
): Promise<(name: string) => Pick<JobRow, "makes_worktree" | "makes_branch">> {
  const listed = await git(requireRepository(home).top, [
    "for-each-ref",
    "--format=%(refname)",
    "refs/heads/herd",
  ]);
  const branches = new Set(listed.split("\n"));
  return (name) => ({
    makes_worktree: Number(!existsSync(pathOf(home, name))),
    makes_branch: Number(!branches.has(`refs/heads/${branchOf(name)}`)),
  });
}

/** Fast-forwards a branch that an earlier job of this name left, if possible. Gives a note on any work that it holds. */
async function catchUp(from: string, worktree: string, branch: string): Promise<string | undefined> {
  const head = await git(from, ["rev-parse", "HEAD"]);
  await caught(() => fastForward(worktree, branch, head));
  const [ahead, changes] = await Promise.all([
    git(worktree, ["rev-list", "--count", `${head}..HEAD`]),
    git(worktree, ["status", "--porcelain"]),
  ]);
  const left = [ahead !== "0" && `${ahead} unmerged commit(s)`, changes && "uncommitted changes"].filter(
    Boolean,
  );
  return left.length > 0
    ? `${branch} has ${left.join(" and ")} from an earlier job of this name, which were kept`
    : undefined;
}

export async function prepareWorktree(
  { home, name, makes_branch }: JobRow,
  from: string,
  patienceMs: number,
): Promise<Workplace> {
  const repository = requireRepository(from);
  const [worktree, branch] = [pathOf(home, name), branchOf(name)];
  await provision(repository, { path: worktree, branch, base: "HEAD" }, patienceMs);
  const note = makes_branch ? undefined : await catchUp(from, worktree, branch);
  const sameFolder = join(worktree, relative(repository.top, from));
  return { cwd: existsSync(sameFolder) ? sameFolder : worktree, worktree, branch, note };
}

/** Removes the worktree and the branch after a failed start, but only those that this launch created. */
export async function takeBackWorktree(
  { home, name, makes_worktree, makes_branch }: JobRow,
  from: string,
): Promise<void> {
  if (!makes_worktree) return;
  await removeWorktree(pathOf(home, name), { unused: true });
  if (makes_branch) await deleteLandedBranch(from, branchOf(name), { base: "HEAD" });
}

/** The job's worktree, including one that a killed launch created before it could record it on the worker. */
export function worktreeOf({ home, name, makes_worktree }: JobRow, worker: Worker): string | undefined {
  return worker.worktree ?? (makes_worktree ? pathOf(home, name) : undefined);
}
