import { git, isAncestor, tryGit } from "./git.ts";
import { pullsOf } from "./pull-request.ts";

interface Landing {
  checkout: string;
  /** The commit whose work is asked about, such as a local branch's tip. */
  sha: string;
  /** Such as `origin/main`, freshly fetched. */
  base: string;
  /** With these, a merged pull request is proof too. */
  slug?: string;
  branch?: string;
}

/** The commit changes something, and merging it into the base would change nothing. */
async function addsNothing({ checkout, sha, base }: Landing): Promise<boolean> {
  const [merged, tree, changes] = await Promise.all([
    tryGit(checkout, ["merge-tree", "--write-tree", base, sha]),
    git(checkout, ["rev-parse", `${base}^{tree}`]),
    tryGit(checkout, ["diff", "--quiet", `${base}...${sha}`, "--"]),
  ]);
  return changes.exit === 1 && merged.exit === 0 && merged.stdout.trim() === tree;
}

async function wasMerged({ checkout, sha, base, slug, branch }: Landing): Promise<boolean> {
  if (!slug || !branch) return false;
  const proofs = (await pullsOf(slug, branch)).map(
    async ({ state, headRefOid, mergeCommit }) =>
      state === "MERGED" &&
      (await isAncestor(checkout, sha, headRefOid)) &&
      (await isAncestor(checkout, mergeCommit?.oid ?? "", base)),
  );
  return (await Promise.all(proofs)).includes(true);
}

/** Whether all of a commit's work is on the base: by a merge, a squash or a rebase. */
export async function hasLanded(landing: Landing): Promise<boolean> {
  const { checkout, sha, base } = landing;
  return (
    (await isAncestor(checkout, sha, base)) || (await addsNothing(landing)) || (await wasMerged(landing))
  );
}
