import * as v from "valibot";
import { ghJson, isNotFound } from "../../git/github.ts";
import { Fault, messageOf } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";

interface Authority {
  repo: string;
  viewer_login: string;
  owner_login: string;
  owner_type: string;
  viewer_permission: string;
  namespace_owner: boolean;
  authorized: boolean;
}

const SLUG = /^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/;

/** GitHub's flags from the most to the least, with the names that its web pages use. */
const PERMISSIONS = { admin: "admin", maintain: "maintain", push: "write", triage: "triage", pull: "read" };

const UserSchema = v.object({ login: v.pipe(v.string(), v.nonEmpty()) });
const RepoSchema = v.object({
  owner: v.object({ ...UserSchema.entries, type: v.string() }),
  permissions: v.optional(v.record(v.string(), v.unknown()), {}),
});
const MembershipSchema = v.object({ role: v.string(), state: v.optional(v.string(), "active") });

/** An invitation that has not been accepted also has a role, so the state counts too. */
async function administers(organisation: string, login: string): Promise<boolean> {
  try {
    const { role, state } = await ghJson(
      ["api", `orgs/${organisation}/memberships/${login}`],
      MembershipSchema,
    );
    return role === "admin" && state === "active";
  } catch (error) {
    if (!isNotFound(error)) warn(`Taking ${login} for no admin of ${organisation}. ${messageOf(error)}`);
    return false;
  }
}

/** Whether the operator owns the repository's namespace. Write permission never counts. */
export async function authorityOf(repo: string): Promise<Authority> {
  if (!SLUG.test(repo)) {
    throw new Fault("usage_error", `"${repo}" is not of the form owner/repo`, {
      kind: "usage",
      next: "Give the repository as GitHub names it, such as octocat/hello-world",
    });
  }
  const [viewer, { owner, permissions }] = await Promise.all([
    ghJson(["api", "user"], UserSchema),
    ghJson(["api", `repos/${repo}`], RepoSchema),
  ]);
  const owns =
    owner.login.toLowerCase() === viewer.login.toLowerCase() ||
    (owner.type === "Organization" && (await administers(owner.login, viewer.login)));
  return {
    repo,
    viewer_login: viewer.login,
    owner_login: owner.login,
    owner_type: owner.type,
    viewer_permission:
      Object.entries(PERMISSIONS).find(([flag]) => permissions[flag] === true)?.[1] ?? "none",
    namespace_owner: owns,
    authorized: owns,
  };
}

/** The briefs' authority lines. `permission` is the operator's own words; without them a stranger's round is read-only. */
export function authorityValues(
  { repo, authorized }: Pick<Authority, "repo" | "authorized">,
  permission?: string,
): { AUTHORITY_STATEMENT: string; EXTERNAL_PERMISSION: string } {
  if (authorized) return { AUTHORITY_STATEMENT: `owner of ${repo}`, EXTERNAL_PERMISSION: "none" };
  return {
    AUTHORITY_STATEMENT: `not owner; permitted this round: ${permission ?? "nothing"}`,
    EXTERNAL_PERMISSION: permission ?? "none",
  };
}
