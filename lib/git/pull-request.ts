import * as v from "valibot";
import { type Ci, grace, type Head, readCi } from "./ci.ts";
import { ghJson } from "./github.ts";

const PullSchema = v.object({
  number: v.number(),
  url: v.string(),
  state: v.picklist(["OPEN", "MERGED", "CLOSED"]),
  createdAt: v.string(),
  baseRefName: v.string(),
  headRefOid: v.string(),
  isDraft: v.boolean(),
  isCrossRepository: v.boolean(),
  mergeable: v.string(),
  mergeStateStatus: v.string(),
  reviewDecision: v.nullish(v.string(), ""),
  mergeCommit: v.nullish(v.object({ oid: v.string() })),
});

type Pull = v.InferOutput<typeof PullSchema>;

export interface PullVerdict {
  /** `review_required` is whatever only a person can lift. `moved`: its head is not the commit asked about. */
  state:
    | "none"
    | "pending"
    | "ready"
    | "red"
    | "conflict"
    | "review_required"
    | "queued"
    | "merged"
    | "closed"
    | "moved";
  reason: string;
  log?: string;
  pr?: { number: number; url: string; base: string };
  /** Of the commit asked about, if that is the head of an open pull request. */
  ci?: Ci;
}

/** Newest first. A fork's branch of the same name is not this branch. */
export async function pullsOf(slug: string, branch: string): Promise<Pull[]> {
  const fields = Object.keys(PullSchema.entries).join();
  const args = ["pr", "list", "--repo", slug, `--head=${branch}`, "--state", "all", "--json", fields];
  return (await ghJson(args, v.array(PullSchema))).filter((pull) => !pull.isCrossRepository);
}

const QUEUE_QUERY =
  "query($owner:String!,$name:String!,$number:Int!){repository(owner:$owner,name:$name){pullRequest(number:$number){isInMergeQueue}}}";
const QueueSchema = v.object({
  data: v.object({ repository: v.object({ pullRequest: v.object({ isInMergeQueue: v.boolean() }) }) }),
});

/** `gh pr view` has no field for it. */
async function isQueued(slug: string, { number }: Pull): Promise<boolean> {
  const [owner, name] = slug.split("/");
  const variables = ["-f", `owner=${owner}`, "-f", `name=${name}`, "-F", `number=${number}`];
  const { data } = await ghJson(["api", "graphql", "-f", `query=${QUEUE_QUERY}`, ...variables], QueueSchema);
  return data.repository.pullRequest.isInMergeQueue;
}

interface OpenPullFacts {
  pull: Pull;
  ci: Ci;
  queued: boolean;
  /** Young enough that a required check may not have reported yet. */
  isNew: boolean;
}

/** What a commit can mend comes before what a person must do, which a new commit would undo. */
export function judgeOpenPull({ pull, ci, queued, isNew }: OpenPullFacts): PullVerdict {
  const { url, baseRefName: base, mergeStateStatus: status, reviewDecision: review } = pull;
  const person = (what: string): PullVerdict => ({ state: "review_required", reason: `${url} ${what}` });
  if (queued) return { state: "queued", reason: `${url} is in the merge queue` };
  if (pull.mergeable === "CONFLICTING") return { state: "conflict", reason: `${url} conflicts with ${base}` };
  if (ci.state === "red" || ci.state === "pending") return { ...ci, state: ci.state };
  if (status === "BEHIND") {
    return {
      state: "conflict",
      reason: `${url} is behind ${base}, which counts as a conflict in this repository`,
    };
  }
  if (ci.state === "stale") return person(`needs its CI started: ${ci.reason}`);
  if (pull.isDraft) return person("is a draft");
  if (review === "CHANGES_REQUESTED") return person("has a review that requests changes");
  if (review === "REVIEW_REQUIRED") return person("needs an approving review");
  if (pull.mergeable === "UNKNOWN" || (status === "BLOCKED" && isNew)) {
    return { state: "pending", reason: `GitHub does not yet say that ${url} can be merged` };
  }
  if (status === "BLOCKED")
    return person(`is held by a rule of ${base}, such as an open thread or a missing check`);
  return { state: "ready", reason: `${url} can be merged. ${ci.reason}` };
}

async function verdictOn(at: Head, pull: Pull): Promise<PullVerdict> {
  const { url, headRefOid: head } = pull;
  if (pull.state === "MERGED") {
    return {
      state: "merged",
      reason: `${url} was merged at ${head}${head === at.sha ? "" : `, not at ${at.sha}`}`,
    };
  }
  if (pull.state === "CLOSED") return { state: "closed", reason: `${url} was closed without a merge` };
  if (head !== at.sha) return { state: "moved", reason: `The head of ${url} is ${head}, not ${at.sha}` };
  const [ci, queued] = await Promise.all([readCi(at, Promise.resolve([pull])), isQueued(at.slug, pull)]);
  const isNew = Date.now() - Date.parse(pull.createdAt) < grace().longMs;
  return { ...judgeOpenPull({ pull, ci, queued, isNew }), ci };
}

/**
 * Where the release of one commit stands. A branch's name can be used again, so a pull request that has
 * ended counts only if it ended at this commit, or is the one that the caller knows by `number`.
 */
export async function prVerdict(at: Head, number?: number | null): Promise<PullVerdict> {
  const pulls = await pullsOf(at.slug, at.branch);
  const ours = pulls.filter(
    (each) => each.state === "OPEN" || each.headRefOid === at.sha || each.number === number,
  );
  const pull = ["MERGED", "OPEN", "CLOSED"].flatMap((wanted) =>
    ours.filter(({ state }) => state === wanted),
  )[0];
  if (!pull) return { state: "none", reason: `${at.branch} has no pull request` };
  return {
    ...(await verdictOn(at, pull)),
    pr: { number: pull.number, url: pull.url, base: pull.baseRefName },
  };
}
