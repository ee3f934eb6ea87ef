import { loadRepoSettings } from "../../config/repo.ts";
import type { Authority, Forge } from "../../forge/forge.ts";
import { identityOf } from "../../git/repository.ts";
import { Fault } from "../../util/fault.ts";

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

const WRITES: Record<Forge["reach"], string> = {
  merge: "push, pull request, merge",
  pull_request: "a pull request from their fork",
  branch: "the push of a branch",
};

/** The operator's words that allow writes to a repository: given now, or stored. Null for its owner, who needs none. */
export async function requirePermission(
  forge: Forge,
  checkout: string,
  given?: string,
): Promise<string | null> {
  const { authorized, repo, owner_login, viewer_login, owner_type } = await forge.authority();
  if (authorized) return null;
  const permission = given?.trim() || loadRepoSettings(identityOf(checkout)).permission;
  if (permission) return permission;
  const whose =
    owner_type === "unknown"
      ? `Drover cannot tell who owns ${repo}`
      : `${repo} belongs to ${owner_login}, and the operator is ${viewer_login}`;
  const ownFork =
    forge.reach === "pull_request" ? ". If the work is for the fork itself: repo --land-in origin" : "";
  throw new Fault("needs_permission", whose, {
    next: `Ask the operator which writes to ${repo} they permit (${WRITES[forge.reach]}). Repeat the command with --permission '<their words>', or start a task with --read-only${ownFork}`,
  });
}
