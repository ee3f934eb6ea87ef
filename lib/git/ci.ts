import { duration } from "../cli/options.ts";
import { fromEnv } from "../cli/parse.ts";
import { head, oneLine } from "../util/text.ts";
import { type CommitCheck, commitChecks, failureLog } from "./commit-checks.ts";
import { git, tryGit } from "./git.ts";
import { defaultBase, fetchCommit } from "./origin.ts";

/** One commit of a branch on GitHub. */
export interface Head {
  checkout: string;
  slug: string;
  branch: string;
  sha: string;
}

export interface Ci {
  /** `stale`: an earlier head of the branch has CI, and this commit has none. */
  state: "none" | "pending" | "green" | "red" | "stale";
  reason: string;
  log?: string;
}

interface CiFacts {
  sha: string;
  checks: CommitCheck[];
  /** When the open pull request was made. */
  openedAt?: number;
  /** A workflow runs on pull requests. */
  expectsChecks?: boolean;
  /** An earlier head that has CI, and when this commit was made. */
  earlier?: { sha: string; replacedAt: number };
}

/** How long checks may take to appear: where nothing announces any, and where something does. */
interface Grace {
  shortMs: number;
  longMs: number;
}

const EARLIER_HEADS = 3;

export function grace(): Grace {
  const given = fromEnv(
    "teamlead.sh",
    "TEAMLEAD_CI_GRACE",
    duration("s", "How long checks may take to appear"),
  );
  return { shortMs: given ?? 20_000, longMs: given ?? 120_000 };
}

function judgeCi(facts: CiFacts, now: number, { shortMs, longMs }: Grace): Ci {
  const { sha, checks, openedAt = Number.NEGATIVE_INFINITY, earlier } = facts;
  const names = (wanted: CommitCheck["state"]): string =>
    oneLine(head(checks.flatMap(({ name, state }) => (state === wanted ? name : [])).join(", "), 300));
  if (checks.some(({ state }) => state === "red"))
    return { state: "red", reason: `CI is red for ${sha}: ${names("red")}` };
  if (checks.some(({ state }) => state === "pending")) {
    return { state: "pending", reason: `CI is still running for ${sha}: ${names("pending")}` };
  }
  // The checks of the push can be green before those of the pull request exist.
  const isAnswered = checks.some(({ startedAt }) => startedAt >= openedAt);
  if (!isAnswered && now - openedAt < (facts.expectsChecks ? longMs : shortMs)) {
    return { state: "pending", reason: "The pull request is new, and its checks may still appear" };
  }
  if (checks.length > 0) return { state: "green", reason: `CI is green for ${sha}: ${names("green")}` };
  if (!earlier) return { state: "none", reason: `${sha} has no CI` };
  const reason = `CI ran for the earlier head ${earlier.sha}, and has not run for ${sha}`;
  return { state: now - earlier.replacedAt < longMs ? "pending" : "stale", reason };
}

/** The branch's last few commits, and the heads that a forced push replaced. */
async function earlierHeads({ checkout, branch, sha }: Head): Promise<string[]> {
  const [base, pushed] = await Promise.all([
    defaultBase(checkout).then(
      (ref) => [`^${ref}`],
      () => [],
    ),
    tryGit(checkout, [
      "rev-list",
      "--walk-reflogs",
      `-${EARLIER_HEADS}`,
      `refs/remotes/origin/${branch}`,
      "--",
    ]),
  ]);
  const tips = [sha, ...pushed.stdout.split("\n").filter(Boolean)];
  const own = (await git(checkout, ["rev-list", "--first-parent", ...tips, ...base, "--"])).split("\n");
  const ranked = [...tips.filter((tip) => own.includes(tip)), ...own];
  return [...new Set(ranked)].filter((commit) => commit && commit !== sha).slice(0, EARLIER_HEADS);
}

async function earlierWithCi(at: Head): Promise<CiFacts["earlier"]> {
  const heads = await earlierHeads(at);
  const checks = await Promise.all(heads.map((sha) => commitChecks(at.slug, sha)));
  const sha = heads.find((_, index) => checks[index]?.length);
  if (!sha) return undefined;
  return { sha, replacedAt: 1000 * Number(await git(at.checkout, ["show", "-s", "--format=%ct", at.sha])) };
}

async function hasPullWorkflow({ checkout, sha }: Head): Promise<boolean> {
  return (
    (await tryGit(checkout, ["grep", "-q", "pull_request", sha, "--", ":/.github/workflows"])).exit === 0
  );
}

/** `pulls` are the branch's pull requests, of any state. */
export async function readCi(at: Head, pulls: Promise<{ state: string; createdAt: string }[]>): Promise<Ci> {
  const { checkout, slug, sha } = at;
  const [checks, known] = await Promise.all([commitChecks(slug, sha), pulls, fetchCommit(checkout, sha)]);
  const open = known.find(({ state }) => state === "OPEN");
  // What ran for a pull request that has ended says nothing of the work that now bears its branch's name.
  const mayBeStale = checks.length === 0 && (open || known.length === 0);
  const [earlier, expectsChecks] = await Promise.all([
    mayBeStale ? earlierWithCi(at) : undefined,
    open && hasPullWorkflow(at),
  ]);
  const openedAt = open && Date.parse(open.createdAt);
  const ci = judgeCi({ sha, checks, openedAt, expectsChecks, earlier }, Date.now(), grace());
  return ci.state === "red" ? { ...ci, log: await failureLog(slug, checks) } : ci;
}
