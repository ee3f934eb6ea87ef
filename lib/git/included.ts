import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { MIB } from "../util/input.ts";
import { canonical } from "../util/paths.ts";
import { redact, secretValuesIn } from "../util/redact.ts";
import { plain, tail } from "../util/text.ts";
import { gitPaths, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Read beyond what is quoted, so that a secret which the cut would halve is still seen whole. */
const MARGIN_BYTES = 64 * 1024;

/** The checkout's files that git ignores and `.worktreeinclude` names. */
async function includedFiles(checkout: string): Promise<string[]> {
  if (!existsSync(join(checkout, ".worktreeinclude"))) return [];
  const list = (...flags: string[]): Promise<string[]> =>
    gitPaths(checkout, ["ls-files", "-z", "--others", "--ignored", ...flags]);
  const [named, ignored] = await Promise.all([
    list("--exclude-from=.worktreeinclude"),
    list("--exclude-standard", "--directory"),
  ]);
  const isIgnored = (file: string): boolean =>
    ignored.some((each) => (each.endsWith("/") ? file.startsWith(each) : file === each));
  // An entry that ends in a slash is another repository, or a worktree.
  return named.filter((each) => !each.endsWith("/") && isIgnored(each));
}

/** Those of the files that `git add` would stage in this worktree. */
async function stageable(worktree: Repository, files: string[]): Promise<string[]> {
  const input = files.map((file) => `./${file}`).join("\0");
  const { stdout } = await tryGit(worktree.top, ["check-ignore", "-z", "--stdin"], { input });
  const ignored = new Set(stdout.split("\0"));
  return files.filter((file) => !ignored.has(`./${file}`));
}

/** Ignores the files in every worktree of the repository, whatever its commit's `.gitignore` lacks. */
function exclude({ commonDir }: Repository, files: string[]): void {
  const path = join(commonDir, "info", "exclude");
  const present = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const patterns = files
    .map((file) => `/${file.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`)
    .filter((pattern) => !present.includes(pattern));
  if (patterns.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(
    path,
    `\n# Drover copies these into worktrees, as .worktreeinclude asks\n${patterns.join("\n")}\n`,
  );
}

/** Git keeps no folder's mode, and a private folder may be all that protects the files in it. */
function copyFolderModes(from: string, to: string, folder: string): void {
  if (folder === ".") return;
  copyFolderModes(from, to, dirname(folder));
  mkdirSync(join(to, folder), { recursive: true });
  chmodSync(join(to, folder), statSync(join(from, folder)).mode | 0o700);
}

/**
 * Copies the included files into a new worktree. Gives those that it left out because they could be staged
 * there, as when that commit's `.gitignore` takes one back with `!`.
 */
export async function copyIncluded(checkout: string, worktree: Repository): Promise<string[]> {
  const { top } = worktree;
  const missing = (await includedFiles(checkout)).filter(
    // A tracked symlink on the way would lead the copy out of the worktree.
    (file) => canonical(join(top, file)) === join(top, file) && !existsSync(join(top, file)),
  );
  if (missing.length === 0) return [];
  exclude(worktree, await stageable(worktree, missing));
  const refused = await stageable(worktree, missing);
  for (const file of missing.filter((each) => !refused.includes(each))) {
    copyFolderModes(checkout, top, dirname(file));
    cpSync(join(checkout, file), join(top, file), { verbatimSymlinks: true });
  }
  return refused;
}

function secretsInFile(path: string): string[] {
  const stats = lstatSync(path).isSymbolicLink() ? statSync(path, { throwIfNoEntry: false }) : statSync(path);
  const isSettings = stats?.isFile() && stats.size <= MIB && !path.includes("/node_modules/");
  return isSettings ? secretValuesIn(readFileSync(path, "utf8")) : [];
}

/** Makes a log safe to quote: it masks credentials, and the values in the files that worktrees get a copy of. */
export async function maskLog(log: string, checkout: string): Promise<string> {
  const files = await includedFiles(checkout);
  return redact(
    plain(log),
    files.flatMap((file) => secretsInFile(join(checkout, file))),
  );
}

/** The end of a log file of any size, masked. */
export async function quoteLog(path: string, checkout: string, characters: number): Promise<string> {
  const end = await Bun.file(path)
    .slice(-characters - MARGIN_BYTES)
    .text();
  return tail((await maskLog(end, checkout)).trim(), characters);
}
