import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { git } from "../../git/git.ts";
import { hasRemote } from "../../git/origin.ts";
import { checkoutOf, identityOf } from "../../git/repository.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { canonical } from "../../util/paths.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { branchFor, sourceOf, type TaskRequest, titleOf } from "./issue.ts";
import type { Task } from "./tables.ts";

/** Gives `stem`, or else the first of `stem-2`, `stem-3` and so on that is free. */
function firstFree(stem: string, isFree: (name: string) => boolean): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (isFree(name)) return name;
  }
}

export const isInRepository = (task: Task, folder: string): boolean =>
  identityOf(task.checkout) === identityOf(folder);

/** This repository's tasks whose branch fits a glob, newest first. */
function tasksOn(ledger: Ledger, checkout: string, glob: string): Task[] {
  const sql = "SELECT * FROM driver_tasks WHERE branch GLOB ? ORDER BY id DESC";
  return ledger.all<Task>(sql, glob).filter((task) => isInRepository(task, checkout));
}

/**
 * The task that a start repeats, edits or takes up again: the latest on the branch that was asked for or, with no
 * such branch, the latest with the same text. Failing that, it is one with the same title that was not abandoned.
 */
export function earlierTask(
  ledger: Ledger,
  checkout: string,
  request: TaskRequest,
  branch?: string,
): Task | undefined {
  if (branch) return tasksOn(ledger, checkout, branch)[0];
  const stem = branchFor(request);
  const tasks = [...tasksOn(ledger, checkout, `${stem}-[0-9]*`), ...tasksOn(ledger, checkout, stem)].sort(
    (a, b) => b.id - a.id,
  );
  const isEdited = ({ state, issue }: Task): boolean =>
    state !== "abandoned" && "text" in request && titleOf(issue) === titleOf(request.text);
  return tasks.find(({ source }) => source === sourceOf(request)) ?? tasks.find(isEdited);
}

/** The branches, here and on the remote, whose names these requests might want. */
export async function branchesLike(checkout: string, requests: TaskRequest[]): Promise<string[]> {
  if (requests.length === 0) return [];
  const patterns = (folder: string): string[] =>
    requests.map((request) => `${folder}/${branchFor(request)}*`);
  const listings = await Promise.all([
    git(checkout, [
      "for-each-ref",
      "--format=%(refname)",
      ...patterns("refs/heads"),
      ...patterns("refs/remotes/origin"),
    ]),
    (await hasRemote(checkout)) ? git(checkout, ["ls-remote", "origin", ...patterns("refs/heads")]) : "",
  ]);
  return [...listings.join("\n").matchAll(/refs\/(?:heads|remotes\/origin)\/(.+)/g)].map(
    ([, name = ""]) => name,
  );
}

/** A branch that no other task has had, and that is not among `existing`. */
export function freshBranch(
  ledger: Ledger,
  checkout: string,
  request: TaskRequest,
  existing: string[],
): string {
  const stem = branchFor(request);
  const taken = new Set([...existing, ...tasksOn(ledger, checkout, `${stem}*`).map(({ branch }) => branch)]);
  return firstFree(stem, (name) => !taken.has(name));
}

/** Picks a name that no other repository's task has used, so that a printed command works from any folder. */
export function taskName(ledger: Ledger, checkout: string, branch: string): string {
  const isFree = (name: string): boolean =>
    ledger
      .all<Task>("SELECT * FROM driver_tasks WHERE name = ?", name)
      .every((task) => task.state !== "open" && task.branch === branch && isInRepository(task, checkout));
  const name = basename(branch);
  const repository = basename(checkoutOf(checkout))
    .replace(/[^\w.]+/g, "-")
    .replace(/^-|-$/g, "");
  return isFree(name) ? name : firstFree([repository, name].filter(Boolean).join("-"), isFree);
}

/** A folder that does not exist, and that no open task has and no abandoned one may take up again. */
export function freshWorktree(ledger: Ledger, checkout: string, branch: string): string {
  const sql = "SELECT worktree FROM driver_tasks WHERE state != 'finished'";
  const taken = ledger.all<Task>(sql).map(({ worktree }) => worktree);
  const stem = canonical(join(worktreeRoot(), `${basename(checkout)}-${basename(branch)}`));
  return firstFree(stem, (path) => !taken.includes(path) && !existsSync(path));
}
