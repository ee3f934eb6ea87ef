import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commitOf, git, gitPaths, requireRepository, scratchCommit } from "./git.ts";
import type { Repository } from "./repository.ts";

interface SavedWork {
  ref: string;
  commit: string;
}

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

/** A commit of a work tree's files as they are, untracked ones too. Files, index and branch stay as they are. */
export async function commitOfFiles(repository: Repository): Promise<string> {
  const [tree, head] = await Promise.all([treeOfFiles(repository), commitOf(repository.top, "HEAD")]);
  return await scratchCommit(repository.top, tree, head ? [head] : [], "The files of a work tree");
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
  const commit = isSaved
    ? earlier
    : await scratchCommit(top, tree, [base, ...(earlier ? [earlier] : [])], "Unfinished work");
  await git(top, ["update-ref", ref, commit, earlier ?? ""]);
  return { ref, commit };
}
