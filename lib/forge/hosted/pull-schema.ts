import * as v from "valibot";
import type { Pull } from "../forge.ts";
import { text, time } from "./http.ts";

/** A pull request, in the REST form that GitHub and Gitea share. `from` is its branch's repository. */
export const PullSchema = v.pipe(
  v.object({
    number: v.number(),
    html_url: v.string(),
    state: v.picklist(["open", "closed"]),
    created_at: time,
    body: text,
    merged_at: text,
    merge_commit_sha: text,
    base: v.object({ ref: v.string() }),
    head: v.object({
      ref: v.string(),
      sha: v.string(),
      repo: v.nullish(v.object({ full_name: v.string() })),
    }),
  }),
  v.transform(
    ({ number, html_url: url, state, created_at, merged_at, merge_commit_sha, base, head, body }) => {
      const pull: Pull = { number, url, state, base: base.ref, sha: head.sha, openedAt: created_at, body };
      return {
        // Until the merge, GitHub gives the commit of a trial merge.
        pull: merged_at ? { ...pull, state: "merged" as const, commit: merge_commit_sha || undefined } : pull,
        from: head.repo?.full_name.toLowerCase(),
        branch: head.ref,
      };
    },
  ),
);

/** The pull requests from `branch` in the repository `from`, newest first. A fork can have a branch of the same name. */
export function pullsFrom(listed: v.InferOutput<typeof PullSchema>[], from: string, branch: string): Pull[] {
  return listed
    .flatMap((each) => (each.from === from.toLowerCase() && each.branch === branch ? each.pull : []))
    .sort((a, b) => b.number - a.number);
}
