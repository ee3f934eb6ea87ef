import { Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { commitOf, git, requireRepository, tryGit, withWorktrees } from "./git.ts";

export async function originUrl(folder: string): Promise<string> {
  const { exit, stdout } = await tryGit(folder, ["config", "--get", "remote.origin.url"]);
  if (exit === 0) return stdout.trim();
  throw new Fault("no_origin", `The repository at "${folder}" has no remote named origin`, {
    next: `${shellLine("git", "-C", folder, "remote", "add", "origin")} <url>`,
  });
}

export async function fetchOrigin(folder: string): Promise<void> {
  await withWorktrees(requireRepository(folder), () => git(folder, ["fetch", "--quiet", "origin"]));
}

/** Makes sure that a commit which the remote has is here too. */
export async function fetchCommit(checkout: string, sha: string): Promise<void> {
  if (!(await commitOf(checkout, sha))) await fetchOrigin(checkout);
}

/** Such as `origin/main`. */
export async function defaultBase(folder: string): Promise<string> {
  const candidates = ["HEAD", "main", "master"].map((name) => `refs/remotes/origin/${name}`);
  const listed = await git(folder, [
    "for-each-ref",
    "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)",
    ...candidates,
  ]);
  const [first] = listed.split("\n");
  if (first) return first.replace("refs/remotes/", "");
  throw new Fault("no_base", `"${folder}" has no origin/HEAD, origin/main or origin/master`, {
    next: `Name a base ref, or run: ${shellLine("git", "-C", folder, "remote", "set-head", "origin", "--auto")}`,
  });
}
