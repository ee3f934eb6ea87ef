import * as v from "valibot";
import type { Host } from "../hosted/host.ts";
import { PullSchema, pullsFrom } from "../hosted/pull-schema.ts";
import { GitHubApi, ownerAndName } from "./api.ts";
import { enabledWorkflows, readChecks } from "./checks.ts";
import { labelledIssues, readIssue, readReviews } from "./issues.ts";
import { CREATE, merge, readMergeability, setBody } from "./pulls.ts";
import { authorityOf, type RepositoryReply, readRepository, recordOf } from "./repository.ts";

export function gitHubHost(hostname: string, repo: string): Host {
  const api = new GitHubApi(hostname);
  const replies = new Map<string, RepositoryReply>();
  async function repository(name = repo): Promise<RepositoryReply> {
    const reply = replies.get(name) ?? (await readRepository(api, name));
    replies.set(name, reply);
    return reply;
  }
  return {
    workflowFolders: [".github/workflows"],
    record: async () => recordOf(await repository()),
    authority: async () => authorityOf(api, repo, await repository()),
    issue: (number) => readIssue(api, repo, number),
    labelled: (label) => labelledIssues(api, repo, label),
    async pulls(from, branch) {
      // After a rename or a transfer, the origin's address still works, but pull requests bear the new name.
      const { nameWithOwner } = (await repository(from)).repository;
      const head = encodeURIComponent(`${ownerAndName(nameWithOwner).owner}:${branch}`);
      const path = `repos/${repo}/pulls?state=all&head=${head}&per_page=100`;
      return pullsFrom(await api.all(path, v.array(PullSchema)), nameWithOwner, branch);
    },
    pull: async (number) => (await api.get(`repos/${repo}/pulls/${number}`, PullSchema)).pull,
    async open(from, branch, base, { title, body }) {
      const [target, { repository: source }] = await Promise.all([repository(), repository(from)]);
      const ids = { repositoryId: target.repository.id, headRepositoryId: source.id };
      const headRefName = from === repo ? branch : `${source.owner.login}:${branch}`;
      await api.graphql(
        CREATE,
        { input: { ...ids, headRefName, baseRefName: base, title, body } },
        v.unknown(),
      );
    },
    setBody: (pull, body) => setBody(api, repo, pull, body),
    mergeability: (pull) => readMergeability(api, repo, pull),
    checks: (sha) => readChecks(api, repo, sha),
    enabledWorkflows: (paths) => enabledWorkflows(api, repo, paths),
    reviews: (number) => readReviews(api, repo, number),
    merge: (pull, method, lastLook) => merge(api, repo, pull, method, lastLook),
  };
}
