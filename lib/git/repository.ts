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

/** Reads git's own pointer files, which is much quicker than starting git once per pane. */
export function repositoryAt(folder: string): Repository | undefined {
  for (let top = canonical(folder); ; top = dirname(top)) {
    const dotGit = join(top, ".git");
    if (existsSync(dotGit)) {
      const pointed = (file: string): string =>
        canonical(
          resolve(
            dirname(file),
            readFileSync(file, "utf8")
              .replace(/^gitdir:/, "")
              .trim(),
          ),
        );
      const gitDir = statSync(dotGit).isFile() ? pointed(dotGit) : canonical(dotGit);
      const common = join(gitDir, "commondir");
      return { top, gitDir, commonDir: existsSync(common) ? pointed(common) : gitDir };
    }
    if (top === dirname(top)) return undefined;
  }
}
