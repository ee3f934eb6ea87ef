import * as v from "valibot";
import type { Issue, ReviewRemark, Reviews } from "../forge.ts";
import { type Api, refusalOf, text, time } from "../hosted/http.ts";
import { noSuchIssue, notAnIssue, writersAmong } from "../hosted/issues.ts";

/** Empty for a deleted account, which has a negative id. */
const user = v.pipe(
  v.nullish(v.object({ id: v.number(), login: v.string() }), null),
  v.transform((account) => (account && account.id > 0 ? account.login : "")),
);
const CommentSchema = v.object({ id: v.number(), user, body: text, created_at: time });
const IssueSchema = v.object({
  title: v.string(),
  body: text,
  html_url: v.string(),
  state: v.picklist(["open", "closed"]),
  user,
  pull_request: v.nullish(v.unknown()),
});
const ReviewSchema = v.object({
  id: v.number(),
  user,
  team: v.nullish(v.object({ name: v.string() })),
  body: text,
  state: v.string(),
  official: v.boolean(),
  dismissed: v.boolean(),
  comments_count: v.number(),
  submitted_at: time,
});
const LineCommentSchema = v.object({ ...CommentSchema.entries, path: v.string(), position: v.number() });

type Review = v.InferOutput<typeof ReviewSchema>;

const KINDS: Record<string, ReviewRemark["kind"]> = {
  APPROVED: "approval",
  REQUEST_CHANGES: "changes_requested",
};

function commentsOn(api: Api, repo: string, number: number): Promise<v.InferOutput<typeof CommentSchema>[]> {
  return api.get(`repos/${repo}/issues/${number}/comments`, v.array(CommentSchema));
}

export async function readIssue(api: Api, repo: string, number: number): Promise<Issue> {
  const issue = await api.get(`repos/${repo}/issues/${number}`, IssueSchema).catch((error) => {
    throw refusalOf(error) === 404 ? noSuchIssue(repo, number) : error;
  });
  if (issue.pull_request) throw notAnIssue(repo, number);
  const comments = await commentsOn(api, repo, number);
  const shown = comments.filter((comment) => comment.user);
  const writers = await writersAmong(
    api,
    repo,
    [issue, ...shown.toReversed()].map((each) => each.user),
  );
  return {
    number,
    title: issue.title,
    body: issue.body,
    url: issue.html_url,
    state: issue.state,
    author: issue.user,
    authorCanWrite: writers.has(issue.user),
    comments: shown.map(({ user: author, body }) => ({ author, body, canWrite: writers.has(author) })),
    commentCount: comments.length,
  };
}

export async function labelledIssues(api: Api, repo: string, label: string): Promise<number[]> {
  const path = `repos/${repo}/issues?state=open&type=issues&labels=${encodeURIComponent(label)}&limit=50`;
  const schema = v.object({ number: v.number(), labels: v.array(v.object({ name: v.string() })) });
  // The server ignores a label that it does not know, and lists every issue.
  return (await api.all(path, v.array(schema)))
    .flatMap(({ number, labels }) => (labels.some(({ name }) => name === label) ? number : []))
    .sort((a, b) => a - b);
}

function reviewsOf(api: Api, repo: string, number: number): Promise<Review[]> {
  return api.all(`repos/${repo}/pulls/${number}/reviews?limit=50`, v.array(ReviewSchema));
}

/** Each person's or team's latest review in one of these states. */
function latest(reviews: Review[], states: string[]): Review[] {
  const counted = reviews.filter(({ state }) => states.includes(state)).sort((a, b) => a.id - b.id);
  return [...new Map(counted.map((review) => [review.user || review.team?.name, review])).values()];
}

export async function hasChangesRequested(api: Api, repo: string, number: number): Promise<boolean> {
  const verdicts = latest(await reviewsOf(api, repo, number), Object.keys(KINDS));
  return verdicts.some(
    ({ state, official, dismissed }) => state === "REQUEST_CHANGES" && official && !dismissed,
  );
}

export async function readReviews(api: Api, repo: string, number: number): Promise<Reviews> {
  const [comments, reviews] = await Promise.all([
    commentsOn(api, repo, number),
    reviewsOf(api, repo, number),
  ]);
  const submitted = reviews.filter(({ state }) => state !== "PENDING" && state !== "REQUEST_REVIEW");
  const onLines = await Promise.all(
    submitted
      .filter(({ comments_count }) => comments_count > 0)
      .map(({ id }) =>
        api.get(`repos/${repo}/pulls/${number}/reviews/${id}/comments`, v.array(LineCommentSchema)),
      ),
  );
  const placed = onLines.flat().map((each) => ({ ...each, place: `${each.path}:${each.position}` }));
  const all = [
    ...submitted.map(({ id, user: author, body, state, dismissed, submitted_at: at }) => {
      return { id: `review-${id}`, author, body, at, kind: (!dismissed && KINDS[state]) || "comment" };
    }),
    ...[...comments, ...placed].map(({ id, user: author, body, created_at: at, ...rest }) => {
      const place = "place" in rest ? String(rest.place) : undefined;
      return { id: `comment-${id}`, author, body, at, kind: "comment" as const, place };
    }),
  ];
  const shown = all.filter(({ author, body, kind }) => author && (body || kind !== "comment"));
  const writers = await writersAmong(
    api,
    repo,
    shown.map(({ author }) => author),
  );
  return {
    remarks: shown
      .map((each) => ({ ...each, canWrite: writers.has(each.author) }))
      .sort((a, b) => a.at - b.at),
    awaited: latest(reviews, ["REQUEST_REVIEW", "COMMENT", ...Object.keys(KINDS)]).flatMap((review) =>
      review.state === "REQUEST_REVIEW" ? review.user || (review.team?.name ?? []) : [],
    ),
  };
}
