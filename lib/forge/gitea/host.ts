import * as v from "valibot";
import { MERGE_METHODS, type MergeMethod } from "../../config/repo.ts";
import type { Authority, Landing, Pull } from "../forge.ts";
import type { Check, Host, Mergeability } from "../hosted/host.ts";
import { type Api, itemsUnder, messageIn, refusalOf, text, time } from "../hosted/http.ts";
import { PullSchema, pullsFrom } from "../hosted/pull-schema.ts";
import { GiteaApi } from "./api.ts";
import { hasChangesRequested, labelledIssues, readIssue, readReviews } from "./issues.ts";

const flag = v.optional(v.boolean(), false);
const LoginSchema = v.object({ login: v.string() });
const RepositorySchema = v.object({
  owner: LoginSchema,
  parent: v.nullish(v.object({ full_name: v.string() })),
  default_branch: v.string(),
  permissions: v.object({ admin: flag, push: flag, pull: flag }),
  allow_squash_merge: flag,
  allow_merge_commits: flag,
  allow_rebase: flag,
  has_actions: flag,
});
const StatusSchema = v.object({
  context: v.string(),
  status: v.string(),
  description: text,
  target_url: text,
  created_at: time,
});

type Repository = v.InferOutput<typeof RepositorySchema>;

const STATES: Record<string, Check["state"]> = { success: "green", pending: "pending", skipped: "skipped" };
/** How Actions names its statuses: `workflow / job (event)`. */
const ACTIONS_CONTEXT = /^(.+?) \/ .+ \((\w+)\)$/;
const PAGE = 50;

/** Undefined when the namespace is a person's, and not an organisation's. */
async function ownsOrganisation(api: Api, owner: string, viewer: string): Promise<boolean | undefined> {
  const path = `users/${encodeURIComponent(viewer)}/orgs/${owner}/permissions`;
  try {
    return (await api.get(path, v.object({ is_owner: v.boolean() }))).is_owner;
  } catch (error) {
    if (refusalOf(error) === 404) return undefined;
    throw error;
  }
}

async function authorityOf(api: Api, repo: string, { owner, permissions }: Repository): Promise<Authority> {
  const { login } = await api.get("user", LoginSchema);
  const isOwn = owner.login.toLowerCase() === login.toLowerCase();
  const organisation = isOwn ? undefined : await ownsOrganisation(api, owner.login, login);
  const owns = isOwn || organisation === true;
  return {
    repo,
    viewer_login: login,
    owner_login: owner.login,
    owner_type: organisation === undefined ? "User" : "Organization",
    viewer_permission: permissions.admin ? "admin" : permissions.push ? "write" : "read",
    namespace_owner: owns,
    authorized: owns,
  };
}

/** This list has no `Link` header, and its `total_count` counts one page, so only an empty page ends it. */
async function readChecks(api: Api, repo: string, sha: string, page = 1): Promise<Check[]> {
  const path = `repos/${repo}/commits/${sha}/status?limit=${PAGE}&page=${page}`;
  const checks = (await api.get(path, itemsUnder("statuses", StatusSchema))).map((each): Check => {
    const [, id, event = ""] = ACTIONS_CONTEXT.exec(each.context) ?? [];
    return {
      ...{ name: each.context, state: STATES[each.status] ?? "red", startedAt: each.created_at },
      ...{ url: each.target_url, summary: each.description || each.status },
      workflow: id ? { id, event } : undefined,
    };
  });
  return checks.length === 0 ? [] : [...checks, ...(await readChecks(api, repo, sha, page + 1))];
}

/** The server reports only conflicts and drafts in advance. Its other rules show up when it refuses the merge. */
async function readMergeability(api: Api, repo: string, { number }: Pull): Promise<Mergeability> {
  const [{ mergeable, draft }, isRejected] = await Promise.all([
    api.get(`repos/${repo}/pulls/${number}`, v.object({ mergeable: v.boolean(), draft: flag })),
    hasChangesRequested(api, repo, number),
  ]);
  const obstacle = draft ? "draft" : isRejected ? "changes_requested" : mergeable ? undefined : "unknown";
  // `mergeable` is also false while the server is still working it out, and stale just after the base has moved.
  return { conflicts: undefined, obstacle };
}

async function merge(api: Api, repo: string, pull: Pull, method: MergeMethod): Promise<Landing | undefined> {
  const path = `repos/${repo}/pulls/${pull.number}/merge`;
  const reply = await api.once({ path, body: { Do: method, head_commit_id: pull.sha } }, [403, 405, 409]);
  if (reply.status < 300) return undefined;
  const message = messageIn(reply);
  if (/try again later|push out of date/i.test(message)) throw api.fault(path, message, true);
  if (/behind/i.test(message))
    return {
      state: "conflict",
      reason: `${pull.url} is behind ${pull.base}, which counts as a conflict here`,
    };
  return { state: "refused", reason: `${pull.url} was not merged: ${message}` };
}

export function giteaHost(url: string, repo: string): Host {
  const api = new GiteaApi(url);
  let known: Repository | undefined;
  async function repository(): Promise<Repository> {
    known ??= await api.get(`repos/${repo}`, RepositorySchema);
    return known;
  }
  return {
    workflowFolders: [".forgejo/workflows", ".gitea/workflows", ".github/workflows"],
    async record() {
      const { default_branch, parent, ...allows } = await repository();
      const allowed = {
        squash: allows.allow_squash_merge,
        merge: allows.allow_merge_commits,
        rebase: allows.allow_rebase,
      };
      const methods = MERGE_METHODS.filter((method) => allowed[method]);
      return { defaultBranch: default_branch, parent: parent?.full_name, methods };
    },
    authority: async () => authorityOf(api, repo, await repository()),
    issue: (number) => readIssue(api, repo, number),
    labelled: (label) => labelledIssues(api, repo, label),
    async pulls(from, branch) {
      // The server cannot list pull requests by branch. Of the closed ones, only a recent one can be ours.
      const list = `repos/${repo}/pulls?limit=${PAGE}`;
      const open = await api.all(`${list}&state=open`, v.array(PullSchema));
      const ended = await api.get(`${list}&state=closed&sort=recentupdate`, v.array(PullSchema));
      return pullsFrom([...open, ...ended], from, branch);
    },
    pull: async (number) => (await api.get(`repos/${repo}/pulls/${number}`, PullSchema)).pull,
    async open(from, branch, base, { title, body }) {
      const head = from === repo ? branch : `${from.split("/")[0]}:${branch}`;
      await api.send({ path: `repos/${repo}/pulls`, body: { head, base, title, body } });
    },
    async setBody({ number }, body) {
      await api.send({ path: `repos/${repo}/pulls/${number}`, method: "PATCH", body: { body } });
    },
    mergeability: (pull) => readMergeability(api, repo, pull),
    checks: (sha) => readChecks(api, repo, sha),
    enabledWorkflows: async (paths) => ((await repository()).has_actions ? paths : []),
    reviews: (number) => readReviews(api, repo, number),
    merge: async (pull, method, lastLook) => (await lastLook()) ?? (await merge(api, repo, pull, method)),
  };
}
