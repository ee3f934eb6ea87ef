import { caught, Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { commitOf, currentBranch, git, requireRepository, tryGit, withWorktrees } from "./git.ts";

export async function originUrl(folder: string): Promise<string> {
  const { exit, stdout } = await tryGit(folder, ["config", "--get", "remote.origin.url"]);
  if (exit === 0) return stdout.trim();
  throw new Fault("no_origin", `The repository at "${folder}" has no remote named origin`, {
    next: `${shellLine("git", "-C", folder, "remote", "add", "origin")} <url>`,
  });
}

export async function hasRemote(checkout: string): Promise<boolean> {
  return (await git(checkout, ["remote"])) !== "";
}

/** A worker's own fetch or push may hold the lock of a ref that ours wants to move. */
const FETCH_TRIES = 5;

async function fetch(checkout: string, remote: string, refspecs: string[]): Promise<void> {
  const args = ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", remote, ...refspecs];
  await withWorktrees(requireRepository(checkout), async () => {
    for (let tries = 1; ; tries++) {
      const failure = await caught(() => git(checkout, args));
      if (!(failure instanceof Fault)) return;
      if (tries === FETCH_TRIES || !/\block\b|update local ref|new value/.test(failure.message))
        throw failure;
      await Bun.sleep(100 * 2 ** tries);
    }
  });
}

export function fetchOrigin(checkout: string): Promise<void> {
  return fetch(checkout, "origin", []);
}

/** Makes sure that a commit which the remote has is here too. */
export async function fetchCommit(checkout: string, sha: string): Promise<void> {
  if (!(await commitOf(checkout, sha))) await fetch(checkout, "origin", [sha]);
}

/** Reads lines of a commit and a ref's name. */
function commitsByRef(listing: string): Map<string, string> {
  return new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, sha = "", ref = ""]) => [ref, sha]));
}

/**
 * Brings these branches' tracking refs up to date, and gives each one's tip, or undefined where the remote has no
 * such branch. They are fetched by name, because a shallow or single-branch clone fetches only one by itself.
 * With no remote, it gives the local branches' tips.
 */
export async function fetchBranches(
  checkout: string,
  branches: string[],
  remote = "origin",
  url = remote,
): Promise<(string | undefined)[]> {
  const headOf = (branch: string): string => `refs/heads/${branch}`;
  if (url === "origin" && !(await hasRemote(checkout)))
    return await Promise.all(branches.map((each) => commitOf(checkout, headOf(each))));
  const trackingOf = (branch: string): string => `refs/remotes/${remote}/${branch}`;
  const tracked = (): Promise<Map<string, string>> =>
    git(checkout, ["for-each-ref", "--format=%(objectname)%09%(refname)", ...branches.map(trackingOf)]).then(
      commitsByRef,
    );
  const [there, before] = await Promise.all([
    git(checkout, ["ls-remote", url, ...branches.map(headOf)]).then(commitsByRef),
    tracked(),
  ]);
  const stale = branches.filter(
    (each) => there.has(headOf(each)) && there.get(headOf(each)) !== before.get(trackingOf(each)),
  );
  if (stale.length > 0)
    await fetch(
      checkout,
      url,
      stale.map((each) => `+${headOf(each)}:${trackingOf(each)}`),
    );
  const after = stale.length > 0 ? await tracked() : before;
  return branches.map((each) => (there.has(headOf(each)) ? after.get(trackingOf(each)) : undefined));
}

/** With no remote to ask: the first of the usual names that exists, or else the branch that is checked out. */
async function defaultLocalBase(checkout: string): Promise<string> {
  const configured = (await tryGit(checkout, ["config", "init.defaultBranch"])).stdout.trim();
  for (const name of [configured, "main", "master", await currentBranch(checkout)])
    if (name && (await commitOf(checkout, `refs/heads/${name}`))) return name;
  throw new Fault("no_base", `"${checkout}" has neither main nor master, and is on no branch with a commit`, {
    next: "Name the base, or make a first commit",
  });
}

/** Such as `origin/main`, or `main` with no remote. It asks the remote, since `origin/HEAD` may be missing or stale. */
export async function defaultBase(checkout: string): Promise<string> {
  if (!(await hasRemote(checkout))) return await defaultLocalBase(checkout);
  const listed = await git(checkout, [
    "ls-remote",
    "--symref",
    "origin",
    "HEAD",
    "refs/heads/main",
    "refs/heads/master",
  ]);
  // A bare repository's HEAD may name a branch that was never pushed, and is then not listed.
  const [, branch] =
    /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed) ?? /\trefs\/heads\/(main|master)$/m.exec(listed) ?? [];
  if (branch) return `origin/${branch}`;
  throw new Fault(
    "no_base",
    `The origin of "${checkout}" has no default branch, and neither main nor master`,
    {
      next: "Name the base, or set the remote's default branch",
    },
  );
}
