import * as v from "valibot";
import type { Issue, ReviewRemark, Reviews } from "../forge.ts";
import { refusalOf, time } from "../hosted/http.ts";
import { noSuchIssue, notAnIssue, writersAmong } from "../hosted/issues.ts";
import { type GitHubApi, login, nodes, ownerAndName } from "./api.ts";

const WRITTEN = "author { login } authorAssociation body";
const REMARK = `${WRITTEN} id isMinimized createdAt`;

const ISSUE_QUERY = `query Issue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issueOrPullRequest(number: $number) {
      __typename
      ... on Issue { title url state ${WRITTEN} comments(last: 100) { totalCount nodes { ${REMARK} } } }
    }
  }
}`;

const REVIEWS_QUERY = `query Reviews($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      comments(last: 100) { nodes { ${REMARK} } }
      reviews(last: 100) { nodes { ${REMARK} state comments(first: 100) { nodes { ${REMARK} path line } } } }
      reviewRequests(first: 100) {
        nodes { requestedReviewer { ... on User { login } ... on Bot { login } ... on Team { slug } } }
      }
    }
  }
}`;

const written = { author: login, authorAssociation: v.string(), body: v.string() };
const RemarkSchema = v.object({ ...written, id: v.string(), isMinimized: v.boolean(), createdAt: time });
const IssueSchema = v.variant("__typename", [
  v.object({ __typename: v.literal("PullRequest") }),
  v.object({
    __typename: v.literal("Issue"),
    ...written,
    title: v.string(),
    url: v.string(),
    state: v.string(),
    comments: v.object({ totalCount: v.number(), nodes: v.array(RemarkSchema) }),
  }),
]);
const LineRemarkSchema = v.object({
  ...RemarkSchema.entries,
  path: v.string(),
  line: v.nullable(v.number()),
});
const ReviewerSchema = v.nullable(v.partial(v.object({ login: v.string(), slug: v.string() })), {});
const ReviewsSchema = v.object({
  comments: nodes(RemarkSchema),
  reviews: nodes(v.object({ ...RemarkSchema.entries, state: v.string(), comments: nodes(LineRemarkSchema) })),
  reviewRequests: nodes(v.object({ requestedReviewer: ReviewerSchema })),
});

type Remark = v.InferOutput<typeof RemarkSchema>;

const KINDS: Record<string, ReviewRemark["kind"]> = {
  APPROVED: "approval",
  CHANGES_REQUESTED: "changes_requested",
};
/** A member or a collaborator may only be able to read, and a private member shows as a contributor. */
const MAY_WRITE = ["OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR"];

const isShown = ({ author, isMinimized }: Remark): boolean => author !== "" && !isMinimized;

function writersOf(
  api: GitHubApi,
  repo: string,
  texts: Pick<Remark, "author" | "authorAssociation">[],
): Promise<Set<string>> {
  const likeliestFirst = MAY_WRITE.flatMap((wanted) =>
    texts.filter((each) => each.authorAssociation === wanted),
  );
  return writersAmong(
    api,
    repo,
    likeliestFirst.map(({ author }) => author),
  );
}

export async function readIssue(api: GitHubApi, repo: string, number: number): Promise<Issue> {
  const schema = v.object({ repository: v.object({ issueOrPullRequest: IssueSchema }) });
  const reply = await api.graphql(ISSUE_QUERY, { ...ownerAndName(repo), number }, schema).catch((error) => {
    throw refusalOf(error) === 404 && /to an issue/i.test(error.message) ? noSuchIssue(repo, number) : error;
  });
  const issue = reply.repository.issueOrPullRequest;
  if (issue.__typename === "PullRequest") throw notAnIssue(repo, number);
  const shown = issue.comments.nodes.filter(isShown);
  const writers = await writersOf(api, repo, [issue, ...shown]);
  return {
    number,
    title: issue.title,
    body: issue.body,
    url: issue.url,
    state: issue.state === "OPEN" ? "open" : "closed",
    author: issue.author,
    authorCanWrite: writers.has(issue.author),
    comments: shown.map(({ author, body }) => ({ author, body, canWrite: writers.has(author) })),
    commentCount: issue.comments.totalCount,
  };
}

export async function labelledIssues(api: GitHubApi, repo: string, label: string): Promise<number[]> {
  const path = `repos/${repo}/issues?state=open&labels=${encodeURIComponent(label)}&per_page=100`;
  const listed = await api.all(
    path,
    v.array(v.object({ number: v.number(), pull_request: v.optional(v.unknown()) })),
  );
  return listed.flatMap(({ number, pull_request }) => (pull_request ? [] : number)).sort((a, b) => a - b);
}

export async function readReviews(api: GitHubApi, repo: string, number: number): Promise<Reviews> {
  const schema = v.object({ repository: v.object({ pullRequest: ReviewsSchema }) });
  const reply = await api.graphql(REVIEWS_QUERY, { ...ownerAndName(repo), number }, schema);
  const { comments, reviews, reviewRequests } = reply.repository.pullRequest;
  const submitted = reviews.filter(({ state }) => state !== "PENDING");
  const all: (Remark & { state?: string; path?: string; line?: number | null })[] = [
    ...comments,
    ...submitted.flatMap((review) => [review, ...review.comments]),
  ];
  const shown = all.filter((remark) => isShown(remark) && (remark.body || KINDS[remark.state ?? ""]));
  const writers = await writersOf(api, repo, shown);
  const remarks = shown.map(({ id, author, body, state = "", path, line, createdAt }) => ({
    ...{ id, author, body, canWrite: writers.has(author), kind: KINDS[state] ?? "comment" },
    ...{ place: path && line ? `${path}:${line}` : path, at: createdAt },
  }));
  return {
    remarks: remarks.sort((a, b) => a.at - b.at),
    awaited: reviewRequests.flatMap(({ requestedReviewer: who }) => who.login ?? who.slug ?? []),
  };
}
