import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.ts";
import { type Repository, repositoryAt } from "./repository.ts";

const isGitFolder = (names: string[]): boolean =>
  ["HEAD", "objects", "refs"].every((name) => names.includes(name));

function* foldersBelow(
  folder: string,
  enters: (name: string, siblings: string[]) => boolean,
): Generator<[string, string[]]> {
  const entries = readdirSync(folder, { withFileTypes: true });
  const names = entries.map(({ name }) => name);
  yield [folder, names];
  for (const entry of entries)
    if (entry.isDirectory() && enters(entry.name, names))
      yield* foldersBelow(join(folder, entry.name), enters);
}

/** The checkouts (clones, submodules and worktrees) and the bare repositories inside a worktree, outermost first. */
export function repositoriesInside({ top }: Repository): { checkouts: Repository[]; bare: string[] } {
  const found: ReturnType<typeof repositoriesInside> = { checkouts: [], bare: [] };
  for (const [folder, names] of foldersBelow(
    top,
    (name, siblings) => name !== ".git" && !isGitFolder(siblings),
  )) {
    const checkout = folder !== top && names.includes(".git") ? repositoryAt(folder) : undefined;
    // Some tools leave a .git that belongs to no repository, to keep git from looking further up.
    if (checkout && existsSync(join(checkout.gitDir, "HEAD"))) found.checkouts.push(checkout);
    else if (isGitFolder(names)) found.bare.push(folder);
  }
  return found;
}

/** A linked worktree keeps its submodules' repositories in its own git folder, even those that are not checked out. */
export function submoduleGitFolders({ gitDir }: Repository): string[] {
  const modules = join(gitDir, "modules");
  if (!existsSync(modules)) return [];
  const folders = [
    ...foldersBelow(modules, (name, siblings) => name === "modules" || !isGitFolder(siblings)),
  ];
  return folders.flatMap(([folder, names]) => (isGitFolder(names) ? folder : []));
}

/** Runs git in a bare git folder, overriding its configured work tree, which may be gone. */
const inGitFolder = (gitDir: string, ...args: string[]): Promise<string> =>
  git(gitDir, ["--git-dir=.", "--work-tree=.", ...args]);

/** True when the reflogs show that all of this repository's commits came from elsewhere. */
export async function isUntouchedClone(gitDir: string): Promise<boolean> {
  const actions = await inGitFolder(gitDir, "log", "--walk-reflogs", "--all", "--format=%gs");
  return actions !== "" && actions.split("\n").every((action) => /^(?:clone|checkout|fetch)\b/.test(action));
}

/** Whether a repository has a commit or a stash that none of its remotes has. */
export async function hasUnpushedCommits(gitDir: string): Promise<boolean> {
  const own = ["--ignore-missing", "HEAD", "refs/stash", "--branches"];
  const unpushed = await inGitFolder(gitDir, "rev-list", "-1", ...own, "--not", "--remotes", "--");
  // A submodule is often at a commit that was fetched by its id, and so is on no remote branch.
  return unpushed !== "" && !(await isUntouchedClone(gitDir));
}
