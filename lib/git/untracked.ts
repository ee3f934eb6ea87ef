import { type Dirent, existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { writeWhole } from "../util/files.ts";
import { MIB, readJson } from "../util/input.ts";
import { stampOf } from "./changes.ts";
import { gitPaths } from "./git.ts";
import type { Repository } from "./repository.ts";

const SetupRecordSchema = v.object({
  /** The commit that Drover checked out. */
  commit: v.optional(v.string()),
  /** A stamp for each file that Drover's setup wrote or copied. */
  files: v.record(v.string(), v.string()),
});

type SetupRecord = v.InferOutput<typeof SetupRecordSchema>;

const recordOf = ({ gitDir }: Repository): string => join(gitDir, "drover-setup.json");

export function readSetupRecord(worktree: Repository): SetupRecord {
  const source = { what: "record of a setup", code: "state_error", limit: 1024 * MIB } as const;
  return existsSync(recordOf(worktree))
    ? readJson(recordOf(worktree), SetupRecordSchema, source)
    : { files: {} };
}

function childrenOf(top: string, folder: string): [string, Dirent][] {
  return readdirSync(join(top, folder), { withFileTypes: true }).map((entry) => [
    join(folder, entry.name),
    entry,
  ]);
}

/**
 * The outermost paths that git does not track. This reads the disk, because git lists nothing that is called
 * `.git`, and nothing in the folder of a submodule that is not initialised.
 */
async function untrackedEntries({ top }: Repository): Promise<[string, Dirent][]> {
  const listed = await gitPaths(top, ["ls-files", "-z", "--recurse-submodules"]);
  const files = new Set(listed.map((path) => path.normalize()));
  const folders = new Set(["."]);
  for (const file of files) for (let up = dirname(file); !folders.has(up); up = dirname(up)) folders.add(up);
  const visit = (folder: string): [string, Dirent][] =>
    childrenOf(top, folder).flatMap(([path, entry]): [string, Dirent][] => {
      if (entry.isDirectory()) return folders.has(path.normalize()) ? visit(path) : [[path, entry]];
      // A file called .git only points to the git folder of a worktree or a submodule.
      return files.has(path.normalize()) || entry.name === ".git" ? [] : [[path, entry]];
    });
  return visit(".");
}

/** Untracked files below one path that would be lost with the worktree. */
interface Sorted {
  files: string[];
  /** The fewest paths that hold those files, and nothing that may simply go. */
  paths: string[];
  hasDisposable: boolean;
}

function sort(top: string, ours: SetupRecord["files"], [path, entry]: [string, Dirent]): Sorted {
  const isDisposable = entry.isDirectory()
    ? entry.name === "node_modules" || existsSync(join(top, path, "CACHEDIR.TAG"))
    : entry.isSocket() || entry.isFIFO() || (path in ours && ours[path] === stampOf(top, path));
  if (isDisposable) return { files: [], paths: [], hasDisposable: true };
  if (!entry.isDirectory()) return { files: [path], paths: [path], hasDisposable: false };
  const below = childrenOf(top, path).map((child) => sort(top, ours, child));
  const files = below.flatMap((each) => each.files);
  const hasDisposable = below.some((each) => each.hasDisposable);
  const isWhole = files.length > 0 && !hasDisposable;
  return { files, paths: isWhole ? [path] : below.flatMap((each) => each.paths), hasDisposable };
}

/**
 * What a worktree holds that git does not track, that is no cache, and that is not as Drover's setup left it.
 * There is one item for each outermost untracked path, which is its `name`.
 */
export async function filesOfUnknownWorth(worktree: Repository): Promise<(Sorted & { name: string })[]> {
  const { files: ours } = readSetupRecord(worktree);
  return (await untrackedEntries(worktree))
    .map((entry) => ({ name: entry[0], ...sort(worktree.top, ours, entry) }))
    .filter(({ files }) => files.length > 0);
}

/** Each uncommitted change, as a line of `git status --porcelain`. No cache or setting of the user's hides one. */
async function statusOf({ top }: Repository): Promise<string[]> {
  const uncached = ["-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "--no-optional-locks"];
  const status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none"];
  return await gitPaths(top, [...uncached, ...status, "--untracked-files=all"]);
}

/**
 * The changes that git shows. `bySetup` has the paths that are just as Drover's setup left them, such as a lockfile
 * that an install rewrote. `others` has the status lines of the rest.
 */
export async function uncommittedChanges(
  worktree: Repository,
): Promise<Record<"bySetup" | "others", string[]>> {
  const lines = await statusOf(worktree);
  const { files: ours } = readSetupRecord(worktree);
  const isSetups = (line: string): boolean =>
    /^(?: [MDT]|\?\?)/.test(line) && ours[line.slice(3)] === stampOf(worktree.top, line.slice(3));
  return {
    bySetup: lines.filter(isSetups).map((line) => line.slice(3)),
    others: lines.filter((line) => !isSetups(line)),
  };
}

/** The tracked files that someone has changed. A submodule is left out, since a folder's stamp misses what is in it. */
async function editedFiles(worktree: Repository): Promise<string[]> {
  const { files: ours } = readSetupRecord(worktree);
  const diff = [
    "--no-optional-locks",
    "diff",
    "--name-only",
    "-z",
    "--no-renames",
    "--ignore-submodules=all",
  ];
  return (await gitPaths(worktree.top, diff)).filter((file) => ours[file] !== stampOf(worktree.top, file));
}

/** Runs a setup and records the files that it made or changed, so that a removal can let those go. */
export async function recordingSetup<T>(
  worktree: Repository,
  commit: string | undefined,
  setUp: () => Promise<T>,
): Promise<T> {
  const unknown = async (): Promise<string[]> => {
    const [untracked, edited] = await Promise.all([filesOfUnknownWorth(worktree), editedFiles(worktree)]);
    return [...untracked.flatMap(({ files }) => files), ...edited];
  };
  const earlier = new Set(await unknown());
  try {
    return await setUp();
  } finally {
    const record = readSetupRecord(worktree);
    for (const file of await unknown())
      if (!earlier.has(file)) record.files[file] = stampOf(worktree.top, file);
    writeWhole(recordOf(worktree), JSON.stringify({ commit, ...record }));
  }
}
