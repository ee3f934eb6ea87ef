import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { canonical } from "../util/paths.ts";

export interface Repository {
  /** The top of this work tree. */
  top: string;
  /** This work tree's own git folder. */
  gitDir: string;
  /** The git folder that all of the repository's work trees share: its identity. */
  commonDir: string;
}

/** What a folder's settings are stored under. All work trees of a repository share them. */
export function identityOf(folder: string): string {
  return repositoryAt(folder)?.commonDir ?? canonical(folder);
}

/** The repository's main work tree, which outlives the others. Failing that, the folder itself. */
export function checkoutOf(folder: string): string {
  const identity = identityOf(folder);
  return basename(identity) === ".git" ? dirname(identity) : canonical(folder);
}

/** Where one of git's pointer files leads. With `worktree.useRelativePaths`, that is relative to the file. */
function pointedBy(file: string): string {
  const target = readFileSync(file, "utf8").replace(/^gitdir:/, "");
  return canonical(resolve(dirname(file), target.trim()));
}

/** Reads git's own pointer files, which is much quicker than starting git once per pane. */
export function repositoryAt(folder: string): Repository | undefined {
  for (let top = canonical(folder); ; top = dirname(top)) {
    const dotGit = join(top, ".git");
    if (existsSync(dotGit)) {
      const gitDir = statSync(dotGit).isFile() ? pointedBy(dotGit) : canonical(dotGit);
      const common = join(gitDir, "commondir");
      return { top, gitDir, commonDir: existsSync(common) ? pointedBy(common) : gitDir };
    }
    if (top === dirname(top)) return undefined;
  }
}

/** True for a worktree that `git worktree add` made, and false for a clone or a submodule. */
export const isLinked = ({ gitDir, commonDir }: Repository): boolean => gitDir !== commonDir;

/** Git writes the index last, so a new worktree has one only when all its files are there. */
export const isCheckedOut = ({ gitDir }: Repository): boolean => existsSync(join(gitDir, "index"));

/** The folders of a repository's linked worktrees, whether or not they still exist. */
export function linkedWorktrees(commonDir: string): string[] {
  const pointers = new Bun.Glob("worktrees/*/gitdir").scanSync({ cwd: commonDir, absolute: true });
  return [...pointers].map((pointer) => dirname(pointedBy(pointer)));
}

const OPERATIONS = {
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase or a `git am`",
  MERGE_HEAD: "a merge",
  MERGE_AUTOSTASH: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  sequencer: "a cherry-pick or a revert",
  BISECT_START: "a bisection",
  NOTES_MERGE_PARTIAL: "a merge of notes",
};

/** The git operation that was begun in this work tree and is not finished. */
export function operationIn({ gitDir }: Repository): string | undefined {
  return Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)))?.[1];
}
