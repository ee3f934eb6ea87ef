import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { caught, Fault } from "../util/fault.ts";
import { stateDir } from "../util/paths.ts";
import { complaint, runProgram } from "../util/subprocess.ts";
import { git } from "./git.ts";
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
  const updates = tips.replace(/^.+$/gm, (sha) => `update ${REFS}/${Date.now()}-${sha} ${sha}`);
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

/** Deletes the trash folders, and this repository's trash refs, that are more than 7 days old. */
export async function purgeTrash({ commonDir }: Repository): Promise<void> {
  const isOld = (time: number): boolean => Date.now() - time > KEPT_MS;
  const folders = existsSync(stateDir("trash")) ? readdirSync(stateDir("trash")) : [];
  for (const folder of folders.map((name) => stateDir("trash", name))) {
    // Another removal may be purging the same folder.
    await caught(async () => {
      if (!isOld(lstatSync(folder).mtimeMs)) return;
      await makeDeletable(folder);
      rmSync(folder, { recursive: true, force: true });
    });
  }
  const refs = (await git(commonDir, ["for-each-ref", "--format=%(refname)", REFS])).split("\n");
  const old = refs.filter((ref) => isOld(Number.parseInt(basename(ref), 10)));
  if (old.length > 0)
    await git(commonDir, ["update-ref", "--stdin"], { input: old.map((ref) => `delete ${ref}\n`).join("") });
}
