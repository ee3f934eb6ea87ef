import { existsSync, lstatSync, mkdtempSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { Fault } from "../util/fault.ts";
import { isWithin } from "../util/paths.ts";
import { shellLine } from "../util/shell.ts";
import { head, oneLine } from "../util/text.ts";
import { git, gitPaths } from "./git.ts";
import { hasUnpushedCommits, repositoriesInside, submoduleGitFolders } from "./nested.ts";
import { isCheckedOut, isLinked, linkedWorktrees, operationIn, type Repository } from "./repository.ts";
import { filesOfUnknownWorth, readSetupRecord, uncommittedChanges } from "./untracked.ts";

/** One reason why a checkout cannot go. `what` completes a sentence about it. */
interface Loss {
  code: "worktree_dirty" | "worktree_unsaved" | "worktree_in_use";
  what: string;
  next: string;
  changes?: string;
}

type Finder = (checkout: Repository) => Loss | undefined | Promise<Loss | undefined>;

const gitLine = (folder: string, ...args: string[]): string => shellLine("git", "-C", folder, ...args);

const lock: Finder = ({ top, gitDir }) => {
  if (!existsSync(join(gitDir, "locked"))) return undefined;
  const reason = oneLine(head(readFileSync(join(gitDir, "locked"), "utf8"), 200));
  const next = `If it may go: ${gitLine(top, "worktree", "unlock", top)}`;
  return { code: "worktree_in_use", what: `is locked${reason && ` (${reason})`}`, next };
};

const operation: Finder = (checkout) => {
  const name = operationIn(checkout);
  const next = `Finish it or abort it: ${gitLine(checkout.top, "status")}`;
  return name ? { code: "worktree_unsaved", what: `is in the middle of ${name}`, next } : undefined;
};

const uncommitted: Finder = async (checkout) => {
  // Git would call every file of an unfinished checkout deleted.
  if (isLinked(checkout) && !isCheckedOut(checkout)) return undefined;
  const changes = head((await uncommittedChanges(checkout)).others.join("\n"), 1000);
  const next = `Commit, move or delete them: ${gitLine(checkout.top, "status")}`;
  return changes
    ? { code: "worktree_dirty", what: "has changes that are not committed", next, changes }
    : undefined;
};

function contentOf(path: string): Buffer | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return readlinkSync(path, "buffer");
  return stats?.isFile() ? readFileSync(path) : undefined;
}

/** Edits that `git status` misses: in files marked assume-unchanged or skip-worktree, or removed by a clean filter. */
const overlooked: Finder = async ({ top }) => {
  const [tagged, filtered] = await Promise.all([
    gitPaths(top, ["ls-files", "-z", "-v"]),
    gitPaths(top, ["ls-files", "-z", "--", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"]),
  ]);
  const marked = tagged.flatMap((row) => (/^[a-zS] /.test(row) ? row.slice(2) : []));
  const suspects = [...new Set([...marked, ...filtered])].filter((file) => contentOf(join(top, file)));
  if (suspects.length === 0) return undefined;
  const fresh = mkdtempSync(join(tmpdir(), "drover-files-"));
  try {
    const flags = ["-z", "--stdin", "--ignore-skip-worktree-bits", `--prefix=${fresh}/`];
    await git(top, ["checkout-index", ...flags], { input: suspects.join("\0") });
    const edited = suspects.filter(
      (file) => !Bun.deepEquals(contentOf(join(top, file)), contentOf(join(fresh, file))),
    );
    if (edited.length === 0) return undefined;
    const changes = head(edited.join("\n"), 1000);
    const what = `has changes that git was told to overlook, in ${oneLine(head(edited.join(", "), 300))}`;
    return {
      code: "worktree_dirty",
      what,
      next: "Copy what you need, then delete or restore those files",
      changes,
    };
  } finally {
    rmSync(fresh, { recursive: true, force: true });
  }
};

const looseCommits: Finder = async (checkout) => {
  const { top } = checkout;
  if (!isLinked(checkout)) return undefined;
  const own = ["--ignore-missing", "HEAD", "--glob=refs/worktree"];
  const loose = await git(top, [
    "rev-list",
    "--topo-order",
    ...own,
    "--not",
    "--branches",
    "--tags",
    "--remotes",
    "--",
  ]);
  if (!loose) return undefined;
  // A judge's worktree stays at the commit that it judged, which a rebase may since have replaced.
  const { commit } = readSetupRecord(checkout);
  const added =
    commit && loose.includes(commit) ? await git(top, ["rev-list", ...own, `^${commit}`, "--"]) : loose;
  const [newest] = added.split("\n");
  const next = `Keep it: ${gitLine(top, "branch")} <name> ${newest}`;
  return newest ? { code: "worktree_unsaved", what: "has a commit that is on no branch", next } : undefined;
};

async function lossIn(checkout: Repository): Promise<Loss | undefined> {
  // An operation in progress comes before the changes that it causes, which the later finders may fail on.
  for (const find of [lock, operation, uncommitted, overlooked, looseCommits]) {
    const loss = await find(checkout);
    if (loss) return loss;
  }
  return undefined;
}

async function lossInGitFolder(gitDir: string, top: string): Promise<Loss | undefined> {
  const outside = linkedWorktrees(gitDir).find((path) => existsSync(path) && !isWithin(top, path));
  if (outside)
    return { code: "worktree_unsaved", what: `has the worktree "${outside}"`, next: "Remove that first" };
  if (!(await hasUnpushedCommits(gitDir))) return undefined;
  return {
    code: "worktree_unsaved",
    what: "has a commit that is nowhere else",
    next: "Push, move or delete it",
  };
}

/** Each repository inside the worktree, with what would be lost in it. */
async function nestedLosses(worktree: Repository): Promise<[string, Loss][]> {
  const { checkouts, bare } = repositoriesInside(worktree);
  const clones = checkouts
    .filter(({ top, gitDir }) => gitDir === join(top, ".git"))
    .map(({ gitDir }) => gitDir);
  // A bare repository may be a tracked test fixture, or a mirror that the setup made.
  const unknown = bare.length > 0 ? (await filesOfUnknownWorth(worktree)).flatMap(({ files }) => files) : [];
  const ownBare = bare.filter((path) => unknown.some((file) => isWithin(relative(worktree.top, path), file)));
  const losses: [string, Loss | undefined][] = [];
  for (const checkout of checkouts) losses.push([checkout.top, await lossIn(checkout)]);
  for (const gitDir of [...clones, ...ownBare, ...submoduleGitFolders(worktree)])
    losses.push([gitDir.replace(/\/\.git$/, ""), await lossInGitFolder(gitDir, worktree.top)]);
  return losses.filter((pair): pair is [string, Loss] => pair[1] !== undefined);
}

/** What removing this worktree would destroy, apart from ignored files. It changes nothing. */
export async function unsavedWork(worktree: Repository): Promise<Fault | undefined> {
  const [own, nested] = await Promise.all([lossIn(worktree), nestedLosses(worktree)]);
  const first = own ?? nested[0]?.[1];
  if (!first) return undefined;
  const held = nested.slice(0, 5).map(([path, { what }]) => `holds "${path}", which ${what}`);
  const message = `The worktree "${worktree.top}" ${[...(own ? [own.what] : []), ...held].join(", and ")}`;
  return new Fault(own ? own.code : "worktree_unsaved", message, {
    next: `${first.next}. Then repeat the command`,
    details: { worktree: worktree.top, changes: first.changes },
  });
}
