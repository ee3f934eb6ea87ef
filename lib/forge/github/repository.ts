import * as v from "valibot";
import { MERGE_METHODS } from "../../config/repo.ts";
import { messageOf } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import type { Authority } from "../forge.ts";
import type { RepositoryRecord } from "../hosted/host.ts";
import { refusalOf } from "../hosted/http.ts";
import { type GitHubApi, login, ownerAndName } from "./api.ts";

// An App's token may ask for `viewer`, but gets a 403 from the REST API's /user.
const QUERY = `query Repository($owner: String!, $name: String!) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    id nameWithOwner viewerPermission squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    owner { __typename login } parent { nameWithOwner } defaultBranchRef { name }
  }
}`;

const ReplySchema = v.object({
  viewer: login,
  repository: v.object({
    id: v.string(),
    nameWithOwner: v.string(),
    viewerPermission: v.nullable(v.string(), "none"),
    squashMergeAllowed: v.boolean(),
    mergeCommitAllowed: v.boolean(),
    rebaseMergeAllowed: v.boolean(),
    owner: v.object({ __typename: v.string(), login: v.string() }),
    parent: v.nullable(v.object({ nameWithOwner: v.string() })),
    defaultBranchRef: v.nullable(v.object({ name: v.string() }), { name: "main" }),
  }),
});
const MembershipSchema = v.object({ role: v.string(), state: v.string() });

export type RepositoryReply = v.InferOutput<typeof ReplySchema>;

export function readRepository(api: GitHubApi, repo: string): Promise<RepositoryReply> {
  return api.graphql(QUERY, ownerAndName(repo), ReplySchema);
}

export function recordOf({ repository }: RepositoryReply): RepositoryRecord {
  const { squashMergeAllowed: squash, mergeCommitAllowed: merge, rebaseMergeAllowed: rebase } = repository;
  return {
    defaultBranch: repository.defaultBranchRef.name,
    parent: repository.parent?.nameWithOwner,
    methods: MERGE_METHODS.filter((method) => ({ squash, merge, rebase })[method]),
  };
}

/** An invitation that has not been accepted also has a role, so the state counts too. */
async function administers(api: GitHubApi, organisation: string, viewer: string): Promise<boolean> {
  try {
    const path = `orgs/${organisation}/memberships/${encodeURIComponent(viewer)}`;
    const { role, state } = await api.get(path, MembershipSchema);
    return role === "admin" && state === "active";
  } catch (error) {
    if (refusalOf(error) === 403)
      warn(`Taking ${viewer} for no admin of ${organisation}. ${messageOf(error)}`);
    else if (refusalOf(error) !== 404) throw error;
    return false;
  }
}

export async function authorityOf(api: GitHubApi, repo: string, reply: RepositoryReply): Promise<Authority> {
  const { viewer, repository } = reply;
  const { owner, viewerPermission } = repository;
  const owns =
    owner.login.toLowerCase() === viewer.toLowerCase() ||
    (owner.__typename === "Organization" && (await administers(api, owner.login, viewer)));
  return {
    repo,
    viewer_login: viewer,
    owner_login: owner.login,
    owner_type: owner.__typename,
    viewer_permission: viewerPermission.toLowerCase(),
    namespace_owner: owns,
    authorized: owns,
  };
}
