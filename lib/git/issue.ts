import * as v from "valibot";
import { Fault } from "../util/fault.ts";
import { ghJson } from "./github.ts";

/** A deleted account has no login. */
const AuthorSchema = v.nullish(v.object({ login: v.optional(v.string(), "") }), { login: "" });
const CommentSchema = v.object({
  author: AuthorSchema,
  authorAssociation: v.string(),
  body: v.string(),
  isMinimized: v.optional(v.boolean(), false),
});
const IssueSchema = v.object({
  title: v.string(),
  body: v.string(),
  url: v.string(),
  author: AuthorSchema,
  comments: v.array(CommentSchema),
});

export type Comment = v.InferOutput<typeof CommentSchema>;
type Issue = v.InferOutput<typeof IssueSchema>;

/** Each costs a call to GitHub. */
const PEOPLE_ASKED_ABOUT = 20;

export async function readIssue(slug: string, number: number): Promise<Issue> {
  const fields = Object.keys(IssueSchema.entries).join();
  try {
    return await ghJson(["issue", "view", String(number), "--repo", slug, "--json", fields], IssueSchema);
  } catch (error) {
    if (!(error instanceof Fault && /Could not resolve to an issue/i.test(error.message))) throw error;
    throw new Fault("no_such_issue", `${slug} has no issue ${number}`, {
      next: `Find its number with: gh issue list --repo ${slug}`,
    });
  }
}

/** False also where GitHub will not say, as it will not to a viewer who cannot push. */
async function canWrite(slug: string, login: string): Promise<boolean> {
  const path = `repos/${slug}/collaborators/${encodeURIComponent(login)}/permission`;
  try {
    const { permission } = await ghJson(["api", path], v.object({ permission: v.string() }));
    return permission === "admin" || permission === "write";
  } catch (error) {
    if (error instanceof Fault && /HTTP 40[34]/.test(error.message)) return false;
    throw error;
  }
}

/** The comments of the issue's author and of people with write access, unless hidden. Oldest first. */
export async function trustedComments(slug: string, issue: Issue): Promise<Comment[]> {
  const shown = issue.comments.filter(({ author, isMinimized }) => author.login && !isMinimized);
  const loginsOf = (...associations: string[]): string[] =>
    shown.flatMap(({ author, authorAssociation }) =>
      associations.includes(authorAssociation) ? author.login : [],
    );
  const trusted = new Set([issue.author.login, ...loginsOf("OWNER")]);
  // A member or a collaborator may only be able to read, and a private member shows as a contributor.
  const unsure = new Set(loginsOf("MEMBER", "COLLABORATOR").concat(loginsOf("CONTRIBUTOR"))).difference(
    trusted,
  );
  await Promise.all(
    [...unsure].slice(0, PEOPLE_ASKED_ABOUT).map(async (login) => {
      if (await canWrite(slug, login)) trusted.add(login);
    }),
  );
  return shown.filter(({ author }) => trusted.has(author.login));
}
