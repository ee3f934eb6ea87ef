import { duration } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import { git, gitPaths, tryGit } from "../../git/git.ts";
import { maskLog } from "../../git/included.ts";
import { fetchCommit } from "../../git/origin.ts";
import { caught, Fault } from "../../util/fault.ts";
import { tail } from "../../util/text.ts";
import { mergedTree } from "../bases.ts";
import type { Ci, Head, Pull } from "../forge.ts";
import type { Check, Host } from "./host.ts";
import { type CiFacts, checksThatAre, type Grace, judgeCi } from "./judge.ts";
import { type DueWorkflow, dueRuns, workflowFiles } from "./workflows.ts";

export interface CiRequest extends Head {
  checkout: string;
  /** A tip of the base that the checkout has. */
  baseTip: string;
  /** The branch's pull requests, of any state. */
  pulls: Pull[];
  isFromFork: boolean;
}

const EARLIER_HEADS = 3;
const LOGS_FETCHED = 3;
const LOG_CHARACTERS = 3000;

export function grace(): Grace {
  const given = fromEnv(
    "teamlead.sh",
    "TEAMLEAD_CI_GRACE",
    duration("s", "How long checks may take to appear"),
  );
  return { shortMs: given ?? 20_000, longMs: given ?? 120_000 };
}

/** The branch's last few commits, and the heads that a forced push replaced. */
async function earlierHeads({ checkout, branch, sha, baseTip }: CiRequest): Promise<string[]> {
  const reflog = ["rev-list", "--walk-reflogs", `-${EARLIER_HEADS}`, `refs/remotes/origin/${branch}`, "--"];
  const tips = [sha, ...(await tryGit(checkout, reflog)).stdout.split("\n").filter(Boolean)];
  const own = (await git(checkout, ["rev-list", "--first-parent", ...tips, `^${baseTip}`, "--"])).split("\n");
  const ranked = [...tips.filter((tip) => own.includes(tip)), ...own];
  return [...new Set(ranked)].filter((commit) => commit && commit !== sha).slice(0, EARLIER_HEADS);
}

async function earlierWithCi(host: Host, request: CiRequest): Promise<string | undefined> {
  const heads = await earlierHeads(request);
  const checks = await Promise.all(heads.map((sha) => host.checks(sha)));
  return heads.find((_, at) => checks[at]?.length);
}

async function missingWorkflows(
  host: Host,
  request: CiRequest,
  checks: Check[],
  open?: Pull,
): Promise<Pick<CiFacts, "expected" | "missing">> {
  const { checkout, sha, branch, baseTip, isFromFork } = request;
  // A pull request runs the workflows of its merge with the base.
  const tree = (open && (await mergedTree(checkout, baseTip, sha))) ?? sha;
  const files = await workflowFiles(checkout, tree, host.workflowFolders);
  if (files.length === 0) return {};
  const changed = await gitPaths(checkout, ["diff", "--name-only", "-z", `${baseTip}...${sha}`, "--"]);
  const pull = open && { base: open.base, files: changed };
  const pushed = tree === sha ? files : await workflowFiles(checkout, sha, host.workflowFolders);
  const lastChanged = await gitPaths(checkout, [
    "show",
    "--first-parent",
    "--format=",
    "--name-only",
    "-z",
    sha,
    "--",
  ]);
  const unstarted = (pushedFiles: string[]): string[] => {
    const push = isFromFork ? undefined : { branch, files: pushedFiles };
    const due = [
      ...files.flatMap(([path, source]) => dueRuns(path, source, { pull })),
      ...pushed.flatMap(([path, source]) => dueRuns(path, source, { push })),
    ];
    const hasStarted = ({ path, name, event }: DueWorkflow): boolean =>
      checks.some(({ workflow }) => workflow?.event === event && [path, name].includes(workflow.id));
    return due.flatMap((run) => (hasStarted(run) ? [] : run.path));
  };
  // A path filter sees only the last push, which held the last commit and perhaps the whole branch.
  const candidates = unstarted([...changed, ...lastChanged]);
  const expected = candidates.length > 0 ? await host.enabledWorkflows(candidates) : [];
  return { expected, missing: unstarted(lastChanged).filter((path) => expected.includes(path)) };
}

/** The end of the first few red checks' logs. */
export async function failureLog(checkout: string, checks: Check[]): Promise<string> {
  const logs = checksThatAre("red", checks)
    .slice(0, LOGS_FETCHED)
    .map(async ({ name, url, summary, log }) => {
      const fetched = log && (await caught(log));
      // The check is red with or without its log.
      const lines = fetched instanceof Fault ? `${summary} (no log: ${fetched.message})` : fetched || summary;
      return `${name} (${url})\n${tail((await maskLog(lines, checkout)).trim(), LOG_CHARACTERS)}`;
    });
  return (await Promise.all(logs)).join("\n\n");
}

async function isRedOnBase(host: Host, { baseTip }: CiRequest, checks: Check[]): Promise<boolean> {
  const redOnBase = checksThatAre("red", await host.checks(baseTip)).map(({ name }) => name);
  return checksThatAre("red", checks).every(({ name }) => redOnBase.includes(name));
}

/** `changedAt` is when a check last started or ended. */
export async function readCi(host: Host, request: CiRequest): Promise<{ ci: Ci; changedAt: number }> {
  const { checkout, sha, pulls } = request;
  const open = pulls.find(({ state }) => state === "open");
  // Without a pull request, the parent may not even know the commit.
  if (request.isFromFork && !open)
    return {
      ci: { state: "none", reason: "A fork's branch gets its CI once its pull request is open" },
      changedAt: 0,
    };
  const [checks] = await Promise.all([host.checks(sha), fetchCommit(checkout, sha)]);
  // CI on an earlier commit means that checks are still to come, unless it ran for a pull request that is now closed.
  const mayBeStale = checks.length === 0 && (open || pulls.length === 0);
  const isRunning = checksThatAre("pending", checks).length > 0;
  const [earlier, workflows, committed] = await Promise.all([
    mayBeStale ? earlierWithCi(host, request) : undefined,
    isRunning ? {} : missingWorkflows(host, request, checks, open),
    git(checkout, ["show", "-s", "--format=%ct", sha]),
  ]);
  const facts = {
    sha,
    checks,
    committedAt: 1000 * Number(committed),
    openedAt: open?.openedAt,
    ...workflows,
    earlier,
  };
  const ci = judgeCi(facts, Date.now(), grace());
  const [log, isBaseRed] =
    ci.state === "red"
      ? await Promise.all([failureLog(checkout, checks), isRedOnBase(host, request, checks)])
      : [];
  return {
    ci: log === undefined ? ci : { ...ci, log, isBaseRed },
    changedAt: Math.max(0, ...checks.map(({ startedAt, endedAt }) => endedAt || startedAt)),
  };
}
