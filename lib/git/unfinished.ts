import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commitOf, git, gitPaths, requireRepository } from "./git.ts";
import type { Repository } from "./repository.ts";

interface SavedWork {
  ref: string;
  commit: string;
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "Drover",
  GIT_AUTHOR_EMAIL: "drover@localhost",
  GIT_COMMITTER_NAME: "Drover",
  GIT_COMMITTER_EMAIL: "drover@localhost",
};

/** Stages into a copy of the index, which a worker that was stopped in mid-command may have left locked. */
async function treeOfFiles({ top, gitDir }: Repository): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), "drover-index-"));
  const [index, copy] = [join(gitDir, "index"), join(scratch, "index")];
  const env = { GIT_INDEX_FILE: copy };
  try {
    // Git trusts an entry only if it is older than the index, so the copy keeps the original's time.
    if (existsSync(index)) cpSync(index, copy, { preserveTimestamps: true });
    // A name that ends in a slash is a repository of its own. Git would add none of its files, or fail on it.
    const untracked = await gitPaths(top, ["ls-files", "-z", "--others", "--exclude-standard"], { env });
    const nested = untracked.flatMap((path) => (path.endsWith("/") ? `:(exclude,literal)${path}` : []));
    await git(top, ["add", "--all", "--", ".", ...nested], { env });
    return await git(top, ["write-tree"], { env });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * Saves what a worktree holds beyond its HEAD, untracked files too, as a commit at `ref` (a full name, under
 * `refs/`). Files, index and branch stay as they are. What `ref` held before stays reachable from it. Gives
 * undefined when there is nothing to save.
 */
export async function saveWork(worktree: string, ref: string): Promise<SavedWork | undefined> {
  const repository = requireRepository(worktree);
  const { top } = repository;
  const [tree, base, earlier] = await Promise.all([
    treeOfFiles(repository),
    git(top, ["rev-parse", "HEAD"]),
    commitOf(top, ref),
  ]);
  if (tree === (await git(top, ["rev-parse", `${base}^{tree}`]))) return undefined;
  const isSaved =
    earlier && (await git(top, ["log", "-1", "--format=%T %P", earlier])).startsWith(`${tree} ${base}`);
  const parents = [base, ...(earlier ? [earlier] : [])].flatMap((parent) => ["-p", parent]);
  const commit = isSaved
    ? earlier
    : await git(top, ["commit-tree", "--no-gpg-sign", ...parents, "-m", "Unfinished work", tree], {
        env: IDENTITY,
      });
  await git(top, ["update-ref", ref, commit, earlier ?? ""]);
  return { ref, commit };
}
