import type { MergeMethod } from "../../config/repo.ts";
import { git, isAncestor, tryGit } from "../../git/git.ts";
import { mergedTree } from "../bases.ts";
import type { LandRequest } from "../forge.ts";

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  env?: Record<string, string>;
}

type Commit = (commit: NewCommit) => Promise<string>;

/** `commit-tree` does not read `commit.gpgSign` by itself. */
async function committer(checkout: string): Promise<Commit> {
  const signs = (await tryGit(checkout, ["config", "--bool", "commit.gpgSign"])).stdout.trim() === "true";
  return ({ tree, parents, message, env }) => {
    const args = [tree, ...parents.flatMap((parent) => ["-p", parent]), ...(signs ? ["-S"] : [])];
    return git(checkout, ["commit-tree", ...args, "-F", "-"], { env, input: `${message}\n` });
  };
}

/** Copies one commit onto `tip`, without a work tree. Undefined on a conflict. */
async function cherryPick(
  checkout: string,
  commit: Commit,
  tip: string,
  sha: string,
): Promise<string | undefined> {
  // With the tip's files on the commit's own parent, that parent becomes the base of the merge.
  const standIn = await git(checkout, ["commit-tree", `${tip}^{tree}`, "-p", `${sha}^`, "-m", "Stand-in"]);
  const tree = await mergedTree(checkout, standIn, sha);
  if (!tree) return undefined;
  const shown = await git(checkout, ["show", "-s", "--format=%an%x00%ae%x00%aI%x00%B", sha]);
  const [GIT_AUTHOR_NAME = "", GIT_AUTHOR_EMAIL = "", GIT_AUTHOR_DATE = "", message = ""] = shown.split("\0");
  return await commit({
    tree,
    parents: [tip],
    message,
    env: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE },
  });
}

/** Undefined unless the branch's commits apply one by one, and end in `tree`. */
async function rebased(
  checkout: string,
  commit: Commit,
  request: LandRequest,
  tree: string,
): Promise<string | undefined> {
  const { sha, baseTip } = request;
  const range = `${baseTip}..${sha}`;
  const hasMerges = (await git(checkout, ["rev-list", "--merges", range])) !== "";
  if (!hasMerges && (await isAncestor(checkout, baseTip, sha))) return sha;
  let tip: string | undefined = baseTip;
  const own = await git(checkout, ["rev-list", "--reverse", "--topo-order", "--no-merges", range]);
  for (const each of own.split("\n").filter(Boolean)) tip &&= await cherryPick(checkout, commit, tip, each);
  return tip && (await git(checkout, ["rev-parse", `${tip}^{tree}`])) === tree ? tip : undefined;
}

/**
 * Makes the commit that lands a change: a descendant of `baseTip`, with the files of the two merged. It moves no
 * ref. Undefined when they conflict. A branch that cannot be rebased, as after a conflict was merged, is squashed.
 */
export async function makeMergeCommit(
  checkout: string,
  request: LandRequest,
): Promise<{ commit: string; method: MergeMethod } | undefined> {
  const { sha, baseTip, method, text } = request;
  const [tree, commit] = await Promise.all([mergedTree(checkout, baseTip, sha), committer(checkout)]);
  if (!tree) return undefined;
  const replayed = method === "rebase" && (await rebased(checkout, commit, request, tree));
  if (replayed) return { commit: replayed, method };
  const message = `${text.title}\n\n${text.body}`.trim();
  const parents = method === "merge" ? [baseTip, sha] : [baseTip];
  return { commit: await commit({ tree, parents, message }), method: method === "merge" ? method : "squash" };
}
