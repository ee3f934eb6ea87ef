import * as v from "valibot";
import { Fault } from "../../util/fault.ts";
import type { Check } from "../hosted/host.ts";
import { itemsUnder, refusalOf, text, time } from "../hosted/http.ts";
import type { GitHubApi } from "./api.ts";

const progress = { id: v.number(), name: text, status: text, conclusion: text, html_url: text };
const CheckRunSchema = v.object({
  ...progress,
  started_at: time,
  completed_at: time,
  output: v.nullish(v.object({ summary: text })),
  app: v.nullish(v.object({ slug: text })),
  check_suite: v.nullish(v.object({ id: v.number() })),
});
const WorkflowRunSchema = v.object({
  ...progress,
  path: v.string(),
  event: v.string(),
  check_suite_id: v.optional(v.number()),
  created_at: time,
  updated_at: time,
});
const StatusSchema = v.object({
  context: v.string(),
  state: v.string(),
  description: text,
  target_url: text,
  created_at: time,
});

type CheckRun = v.InferOutput<typeof CheckRunSchema>;
type WorkflowRun = v.InferOutput<typeof WorkflowRunSchema>;
type Progress = Pick<CheckRun, "id" | "status" | "conclusion">;

/** Any other conclusion is a failure. A cancelled run proves nothing either way: somebody has to start it again. */
const CONCLUSIONS: Record<string, Check["state"]> = {
  success: "green",
  neutral: "green",
  skipped: "skipped",
  action_required: "needs_person",
  cancelled: "needs_person",
  stale: "needs_person",
};
const STATUSES: Record<string, Check["state"]> = { success: "green", pending: "pending" };
const NO_JOBS = "The workflow failed without a failing job. Most likely its file is invalid";
const TIMESTAMP = /^\ufeff?[\d-]{10}T[\d:.]+Z /gm;
const LOG_WINDOW = 60_000;

function stateOf({ status, conclusion }: Progress): Check["state"] {
  if (status === "completed") return CONCLUSIONS[conclusion] ?? "red";
  return status === "waiting" || status === "action_required" ? "needs_person" : "pending";
}

/** The newest run of each key. A skipped run tested nothing, so it never replaces one that was not skipped. */
function newest<T extends Progress>(runs: T[], keyOf: (run: T) => string): T[] {
  const rank = (run: T): number => Number(run.conclusion !== "skipped");
  const ordered = runs.toSorted((a, b) => rank(a) - rank(b) || a.id - b.id);
  return [...new Map(ordered.map((run) => [keyOf(run), run])).values()];
}

/** A job's log goes on with its clean-up steps, so this ends at the last line that is marked as an error. */
export function errorLines(log: string): string {
  const mark = log.lastIndexOf("##[error]");
  const end = mark < 0 ? log.length : `${log}\n`.indexOf("\n", mark);
  return log
    .slice(Math.max(0, end - LOG_WINDOW), end)
    .replace(TIMESTAMP, "")
    .replace(/^##\[(?:end)?group\]/gm, "");
}

const workflowKey = ({ path, event }: WorkflowRun): string => `${path} ${event}`;

function ofActions(api: GitHubApi, repo: string, allJobs: CheckRun[], allRuns: WorkflowRun[]): Check[] {
  const runOf = (job: CheckRun): WorkflowRun | undefined =>
    allRuns.find(({ check_suite_id }) => check_suite_id === job.check_suite?.id);
  const runs = newest(allRuns, workflowKey);
  // A run that was cancelled for a newer one can leave jobs under names that the newer one does not use.
  const isLeftOver = (job: CheckRun, run = runOf(job)): boolean =>
    run !== undefined && !runs.includes(run) && job.conclusion === "cancelled";
  const jobs = newest(
    allJobs.filter((job) => !isLeftOver(job)),
    (job, run = runOf(job)) => `${job.name} ${run ? workflowKey(run) : job.app?.slug}`,
  );
  const ofJobs = jobs.map((job): Check => {
    const run = runOf(job);
    const path = `repos/${repo}/actions/jobs/${job.id}/logs`;
    return {
      ...{ name: job.name, state: stateOf(job), startedAt: job.started_at, endedAt: job.completed_at },
      ...{ url: job.html_url, summary: job.output?.summary || job.conclusion || job.status },
      workflow: run && { id: run.path, event: run.event },
      log:
        job.app?.slug === "github-actions"
          ? async () => errorLines((await api.send({ path })).text)
          : undefined,
    };
  });
  // A run is a check of its own when no job shows its state. A job that waits on `needs`, for one, is not listed yet.
  const untold = runs.filter(
    (run) => !jobs.some((job) => runOf(job) === run && stateOf(job) === stateOf(run)),
  );
  const ofRuns = untold.map(
    (run): Check => ({
      ...{
        name: run.name || run.path,
        state: stateOf(run),
        startedAt: run.created_at,
        endedAt: run.updated_at,
      },
      ...{ url: run.html_url, workflow: { id: run.path, event: run.event } },
      summary: stateOf(run) === "red" ? `${NO_JOBS}: ${run.path}` : run.conclusion || run.status,
    }),
  );
  return [...ofJobs, ...ofRuns];
}

export async function readChecks(api: GitHubApi, repo: string, sha: string): Promise<Check[]> {
  const commit = `repos/${repo}/commits/${sha}`;
  const [jobs, runs, statuses] = await Promise.all([
    api.all(`${commit}/check-runs?per_page=100`, itemsUnder("check_runs", CheckRunSchema)),
    api
      .all(
        `repos/${repo}/actions/runs?head_sha=${sha}&per_page=100`,
        itemsUnder("workflow_runs", WorkflowRunSchema),
      )
      // An Enterprise server without Actions has no such list.
      .catch((error) => (refusalOf(error) === 404 ? [] : Promise.reject(error))),
    api.all(`${commit}/status?per_page=100`, itemsUnder("statuses", StatusSchema)),
  ]).catch((error) => {
    if (refusalOf(error) !== 403) throw error;
    throw new Fault("ci_unreadable", `gh's token may not read the CI of ${repo}. ${error.message}`, {
      next: "A fine-grained token cannot read check runs. Use `gh auth login`, or a classic token",
    });
  });
  const ofStatuses = statuses.map(
    ({ context, state, description, target_url, created_at }): Check => ({
      ...{ name: context, state: STATUSES[state] ?? "red", startedAt: created_at },
      ...{ url: target_url, summary: description || state },
    }),
  );
  return [...ofActions(api, repo, jobs, runs), ...ofStatuses];
}

export async function enabledWorkflows(api: GitHubApi, repo: string, paths: string[]): Promise<string[]> {
  const schema = itemsUnder("workflows", v.object({ path: v.string(), state: v.string() }));
  const [known, { enabled }] = await Promise.all([
    api.all(`repos/${repo}/actions/workflows?per_page=100`, schema),
    api
      .get(`repos/${repo}/actions/permissions`, v.object({ enabled: v.boolean() }))
      // Only an admin may ask whether Actions is switched off. For anyone else, the workflows stay due.
      .catch((error) => (refusalOf(error) ? { enabled: true } : Promise.reject(error))),
  ]);
  if (!enabled) return [];
  return paths.filter(
    (wanted) => !known.some(({ path, state }) => path === wanted && state.startsWith("disabled")),
  );
}
