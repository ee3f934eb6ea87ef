import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { caught, Fault } from "../util/fault.ts";
import { entriesOf, modifiedAt } from "../util/files.ts";
import { stateDir } from "../util/paths.ts";
import { complaint, runProgram } from "../util/subprocess.ts";
import { git, refsUnder } from "./git.ts";
import type { Repository } from "./repository.ts";

const KEPT_MS = 7 * 24 * 3_600_000;
const REFS = "refs/drover/trash";
/** Well within any system's limit on a command line. */
const PATHS_AT_ONCE = 500;

/** A new private folder for what one removal sets aside. */
export function newTrashFolder(worktree: string): string {
  mkdirSync(stateDir("trash"), { recursive: true, mode: 0o700 });
  return mkdtempSync(stateDir("trash", `${new Date().toISOString().slice(0, 10)}-${basename(worktree)}-`));
}

/** Moves paths that are relative to `from` to the same places below `to`, which may be on another disk. */
export async function moveInto(to: string, from: string, paths: string[]): Promise<void> {
  for (const [parent, siblings] of Map.groupBy(paths, (path) => dirname(path))) {
    const target = join(to, parent);
    mkdirSync(target, { recursive: true });
    for (let at = 0; at < siblings.length; at += PATHS_AT_ONCE) {
      const args = ["--", ...siblings.slice(at, at + PATHS_AT_ONCE), target];
      const moved = await runProgram("mv", args, { cwd: from, timeoutMs: 3_600_000 });
      if (moved.exit === 0) continue;
      throw new Fault("io_error", `Cannot move files of "${from}" to "${to}": ${complaint(moved)}`, {
        kind: "tool",
        next: "Check the permissions and the free space, then repeat the command",
      });
    }
  }
}

const trashUpdate = (sha: string): string => `update ${REFS}/${Date.now()}-${sha} ${sha}`;

/** A worktree's reflog goes with it. This keeps the commits that nothing else leads to, such as amended ones. */
export async function keepReflogCommits({ top }: Repository): Promise<void> {
  const visited = await git(top, ["rev-list", "--walk-reflogs", "--ignore-missing", "HEAD", "--"]);
  const input = `${visited}\n`.trimStart();
  const elsewhere = ["--not", "--branches", "--tags", "--remotes"];
  const loose = await git(top, ["rev-list", "--ignore-missing", "--stdin", "HEAD", ...elsewhere, "--"], {
    input,
  });
  if (!loose) return;
  const tips = await git(top, ["merge-base", "--independent", ...loose.split("\n")]);
  const updates = tips.replace(/^.+$/gm, trashUpdate);
  await git(top, ["update-ref", "--stdin"], { input: `${updates}\n` });
}

/** Some tools, such as Go, make folders that not even their owner may delete from. */
export async function makeDeletable(folder: string): Promise<void> {
  await runProgram("find", [
    folder,
    "-type",
    "d",
    "!",
    "-perm",
    "-700",
    "-exec",
    "chmod",
    "u+rwx",
    "{}",
    ";",
  ]);
}

const isExpired = (time: number): boolean => Date.now() - time > KEPT_MS;

/** The trash folders that are more than 7 days old. */
export function expiredTrashFolders(): string[] {
  return entriesOf(stateDir("trash")).filter((folder) => isExpired(modifiedAt(folder) ?? Date.now()));
}

export async function deleteTrashFolder(folder: string): Promise<void> {
  await makeDeletable(folder);
  rmSync(folder, { recursive: true, force: true });
}

/** A repository's trash refs that are more than 7 days old. */
export async function expiredTrashRefs(checkout: string): Promise<string[]> {
  const refs = await refsUnder(checkout, REFS);
  return [...refs.keys()].filter((ref) => isExpired(Number.parseInt(basename(ref), 10)));
}

export async function deleteTrashRefs(checkout: string, refs: string[]): Promise<void> {
  if (refs.length > 0)
    await git(checkout, ["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") });
}

/** Gives up a ref of Drover's own, if it is still at `sha`. Its commit stays in the trash for 7 days. */
export async function trashRef(checkout: string, ref: string, sha: string): Promise<void> {
  await git(checkout, ["update-ref", "--stdin"], { input: `${trashUpdate(sha)}\ndelete ${ref} ${sha}\n` });
}

/** Deletes the expired trash folders, and this repository's expired trash refs. */
export async function purgeTrash({ commonDir }: Repository): Promise<void> {
  // Another removal may be purging the same folder.
  for (const folder of expiredTrashFolders()) await caught(() => deleteTrashFolder(folder));
  await deleteTrashRefs(commonDir, await expiredTrashRefs(commonDir));
}
