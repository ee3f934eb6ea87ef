import { git } from "./git.ts";
import { originUrl } from "./origin.ts";

const ADDRESS =
  /^(?:\w+:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/]+@)?([^:/]+):\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;
/** GitHub's own names, and an alias from an SSH config. */
const GITHUB = /^(?:(?:www\.|ssh\.)?github\.com(?:-[\w-]+)?|[\w-]*github[\w-]*)$/;

/** `owner/repo`, for an address on GitHub or on the Enterprise server that `GH_HOST` names. */
export function slugIn(url: string, enterprise = process.env.GH_HOST): string | undefined {
  const [, urlHost, scpHost, slug] = ADDRESS.exec(url) ?? [];
  const host = (urlHost ?? scpHost ?? "").toLowerCase();
  return GITHUB.test(host) || host === enterprise?.toLowerCase() ? slug : undefined;
}

/** Undefined when the origin is not on GitHub. */
export async function slugOf(checkout: string): Promise<string | undefined> {
  return slugIn(await originUrl(checkout));
}

/** Asks the remote now. Undefined when it has no such branch. */
export async function remoteTip(checkout: string, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const rows = (await git(checkout, ["ls-remote", "origin", ref])).split("\n").map((row) => row.split("\t"));
  return rows.find(([, name]) => name === ref)?.[0];
}
