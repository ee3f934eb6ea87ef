import { commitOf, git, tryGit } from "../git/git.ts";
import { defaultBase, fetchBranches } from "../git/origin.ts";
import { Fault } from "../util/fault.ts";
import type { Base, Forge, Landing } from "./forge.ts";
import { overNetwork } from "./retry.ts";

export type Bases = Pick<Forge, "base" | "baseTip">;

function remoteBases(checkout: string, remote: string, url: string, usual: () => Promise<string>): Bases {
  return {
    async base(name) {
      const branch = (name ?? (await usual())).replace(new RegExp(`^${remote}/`), "");
      return { branch, ref: `${remote}/${branch}` };
    },
    baseTip: async ({ branch }) =>
      (await overNetwork(() => fetchBranches(checkout, [branch], remote, url)))[0],
  };
}

export function originBases(checkout: string): Bases {
  return remoteBases(checkout, "origin", "origin", () => overNetwork(() => defaultBase(checkout)));
}

/** The branches of a fork's parent. They get tracking refs of their own, and the user's remotes stay as they are. */
export function parentBases(checkout: string, url: string, usual: () => Promise<string>): Bases {
  return remoteBases(checkout, "drover-parent", url, usual);
}

/** The branches of a repository with no remote. */
export function localBases(checkout: string): Bases {
  return {
    async base(name) {
      const branch = name ?? (await defaultBase(checkout));
      return { branch, ref: branch };
    },
    baseTip: ({ branch }) => commitOf(checkout, `refs/heads/${branch}`),
  };
}

export async function tipAmong(bases: Bases, branch: string): Promise<string | undefined> {
  return await bases.baseTip(await bases.base(branch));
}

export async function requireTip(bases: Bases, base: Base): Promise<string> {
  const tip = await bases.baseTip(base);
  if (tip) return tip;
  throw new Fault("unknown_ref", `There is no branch ${base.ref}`, {
    next: "Name a base branch that exists",
  });
}

export function baseMoved({ ref }: Base, checked: string, tip: string): Landing | undefined {
  if (tip === checked) return undefined;
  return { state: "base_moved", reason: `${ref} has moved from ${checked} to ${tip}` };
}

/** Undefined when the two commits conflict. */
export async function mergedTree(
  checkout: string,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const args = ["merge-tree", "--write-tree", "--no-messages", ours, theirs];
  const { exit, stdout } = await tryGit(checkout, args);
  // A conflict exits 1 and still names a tree. For any other failure, the repeat throws with git's own words.
  if (exit === 1 && stdout) return undefined;
  return exit === 0 ? stdout.trim() : await git(checkout, args);
}
