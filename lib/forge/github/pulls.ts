import * as v from "valibot";
import type { MergeMethod } from "../../config/repo.ts";
import { messageOf } from "../../util/fault.ts";
import type { Landing, Pull } from "../forge.ts";
import type { Mergeability } from "../hosted/host.ts";
import { refusalOf, text } from "../hosted/http.ts";
import { type GitHubApi, nodes, ownerAndName } from "./api.ts";

const DETAILS_QUERY = `query Mergeability($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id isDraft mergeable mergeStateStatus reviewDecision isInMergeQueue isMergeQueueEnabled
      timelineItems(last: 1, itemTypes: [
        PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT, ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT
      ]) { nodes { __typename ... on RemovedFromMergeQueueEvent { reason beforeCommit { oid } } } }
    }
  }
}`;
export const CREATE =
  "mutation CreatePullRequest($input: CreatePullRequestInput!) { createPullRequest(input: $input) { clientMutationId } }";
const MERGE =
  "mutation MergePullRequest($input: MergePullRequestInput!) { mergePullRequest(input: $input) { clientMutationId } }";
const UPDATE =
  "mutation UpdatePullRequest($input: UpdatePullRequestInput!) { updatePullRequest(input: $input) { clientMutationId } }";
const ENQUEUE =
  "mutation EnqueuePullRequest($input: EnqueuePullRequestInput!) { enqueuePullRequest(input: $input) { clientMutationId } }";

const DetailsSchema = v.object({
  id: v.string(),
  isDraft: v.boolean(),
  mergeable: v.string(),
  mergeStateStatus: v.string(),
  reviewDecision: text,
  isInMergeQueue: v.boolean(),
  isMergeQueueEnabled: v.boolean(),
  timelineItems: nodes(
    v.object({
      __typename: v.string(),
      reason: text,
      beforeCommit: v.nullish(v.object({ oid: v.string() })),
    }),
  ),
});

type Details = v.InferOutput<typeof DetailsSchema>;

const OBSTACLES: Record<string, Mergeability["obstacle"]> = {
  CHANGES_REQUESTED: "changes_requested",
  REVIEW_REQUIRED: "review_required",
  BLOCKED: "blocked",
  UNSTABLE: "unstable",
  UNKNOWN: "unknown",
};

async function readDetails(api: GitHubApi, repo: string, { number }: Pull): Promise<Details> {
  const schema = v.object({ repository: v.object({ pullRequest: DetailsSchema }) });
  return (await api.graphql(DETAILS_QUERY, { ...ownerAndName(repo), number }, schema)).repository.pullRequest;
}

export async function setBody(api: GitHubApi, repo: string, pull: Pull, body: string): Promise<void> {
  const { id } = await readDetails(api, repo, pull);
  await api.graphql(UPDATE, { input: { pullRequestId: id, body } }, v.unknown());
}

function obstacleOf({
  mergeStateStatus: status,
  isDraft,
  reviewDecision,
}: Details): Mergeability["obstacle"] {
  if (status === "BEHIND") return "behind";
  return isDraft ? "draft" : (OBSTACLES[reviewDecision] ?? OBSTACLES[status]);
}

export async function readMergeability(api: GitHubApi, repo: string, pull: Pull): Promise<Mergeability> {
  const details = await readDetails(api, repo, pull);
  const [last] = details.timelineItems;
  // The queue also records a removal when it merges, which may show before the merge does.
  const isMerging = /^merged?$/i.test(last?.reason ?? "");
  const isEjected = last?.__typename === "RemovedFromMergeQueueEvent" && !isMerging;
  return {
    conflicts: details.mergeable === "UNKNOWN" ? undefined : details.mergeable === "CONFLICTING",
    obstacle: obstacleOf(details),
    queued: details.isInMergeQueue || isMerging,
    ejected: isEjected
      ? { reason: last.reason, byPerson: /manual|cleared/i.test(last.reason), sha: last.beforeCommit?.oid }
      : undefined,
  };
}

/** Where the base has a merge queue, the pull request joins that, and the queue chooses the method. */
export async function merge(
  api: GitHubApi,
  repo: string,
  pull: Pull,
  method: MergeMethod,
  lastLook: () => Promise<Landing | undefined>,
): Promise<Landing | undefined> {
  const { id, isMergeQueueEnabled, isInMergeQueue } = await readDetails(api, repo, pull);
  const queued: Landing = { state: "queued", reason: `${pull.url} is in the merge queue` };
  const instead = isInMergeQueue ? queued : await lastLook();
  if (instead) return instead;
  const pinned = { pullRequestId: id, expectedHeadOid: pull.sha };
  const input = isMergeQueueEnabled ? pinned : { ...pinned, mergeMethod: method.toUpperCase() };
  try {
    await api.graphqlOnce(isMergeQueueEnabled ? ENQUEUE : MERGE, { input }, v.unknown());
    return isMergeQueueEnabled ? queued : undefined;
  } catch (error) {
    if (!refusalOf(error)) throw error;
    return { state: "refused", reason: `${pull.url} was not merged. ${messageOf(error)}` };
  }
}
