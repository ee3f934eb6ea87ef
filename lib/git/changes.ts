import { lstatSync } from "node:fs";
import { join } from "node:path";
import { commitOf, gitPaths } from "./git.ts";

/** A work tree at one moment: its commit, and a stamp for each file that differed from that. */
interface TreeMark {
  commit: string | null;
  stamps: Record<string, string>;
}

/** Reading must not take the index's lock, which a worker's own commit needs. */
const READ_ONLY = { env: { GIT_OPTIONAL_LOCKS: "0" } };

/** Changes whenever the file does. */
export function stampOf(top: string, file: string): string {
  try {
    const { size, mtimeMs, mode } = lstatSync(join(top, file));
    return `${size}:${mtimeMs}:${mode}`;
  } catch {
    return "absent";
  }
}

async function differing(top: string, commit: string | null): Promise<string[]> {
  const tracked = commit ? ["diff", "--name-only", "--no-renames", "-z", commit, "--"] : ["ls-files", "-z"];
  const lists = await Promise.all(
    [tracked, ["ls-files", "-z", "--others", "--exclude-standard"]].map((args) =>
      gitPaths(top, args, READ_ONLY),
    ),
  );
  return lists.flat();
}

export async function markTree(top: string): Promise<TreeMark> {
  const commit = (await commitOf(top, "HEAD")) ?? null;
  const files = await differing(top, commit);
  return { commit, stamps: Object.fromEntries(files.map((file) => [file, stampOf(top, file)])) };
}

/** Files written, added or removed since the mark, committed or not. Ignored files do not count. */
export async function changedSince(top: string, { commit, stamps }: TreeMark): Promise<string[]> {
  const files = new Set([...(await differing(top, commit)), ...Object.keys(stamps)]);
  return [...files].filter((file) => stamps[file] !== stampOf(top, file)).sort();
}
