import * as v from "valibot";
import { Fault } from "../cli/fault.ts";
import { git } from "./git.ts";
import { ghJson } from "./github.ts";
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

const IssueSchema = v.object({ title: v.string(), body: v.string(), url: v.string() });

export async function issueText(slug: string, number: number): Promise<v.InferOutput<typeof IssueSchema>> {
  try {
    return await ghJson(
      ["issue", "view", String(number), "--repo", slug, "--json", "title,body,url"],
      IssueSchema,
    );
  } catch (error) {
    if (!(error instanceof Fault && /Could not resolve to an issue/i.test(error.message))) throw error;
    throw new Fault("no_such_issue", `${slug} has no issue ${number}`, {
      next: `Find its number with: gh issue list --repo ${slug}`,
    });
  }
}
