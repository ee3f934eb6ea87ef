import * as v from "valibot";
import { caught, Fault } from "../util/fault.ts";
import { redact } from "../util/redact.ts";
import { plain, tail } from "../util/text.ts";
import { gh, ghJson } from "./github.ts";

/** A check run, or the commit status that an outside CI posts. */
export interface CommitCheck {
  name: string;
  state: "pending" | "green" | "red";
  startedAt: number;
  url: string;
  /** What the check says of itself. */
  summary: string;
  /** The GitHub Actions job that holds its log. */
  job?: number;
}

const PAGE = 100;
const LOGS_FETCHED = 3;
const LOG_CHARACTERS = 3000;
const text = v.nullish(v.string(), "");

const RunsSchema = v.object({
  total_count: v.number(),
  check_runs: v.array(
    v.object({
      id: v.number(),
      name: v.string(),
      status: v.string(),
      conclusion: text,
      started_at: text,
      details_url: text,
      output: v.nullish(v.object({ summary: text })),
      app: v.nullish(v.object({ slug: text })),
    }),
  ),
});

const StatusSchema = v.object({
  total_count: v.number(),
  statuses: v.array(
    v.object({
      context: v.string(),
      state: v.string(),
      description: text,
      target_url: text,
      created_at: text,
    }),
  ),
});

async function pages<S extends v.GenericSchema<unknown, { total_count: number }>>(
  path: string,
  schema: S,
): Promise<v.InferOutput<S>[]> {
  const page = (number: number): Promise<v.InferOutput<S>> =>
    ghJson(["api", `${path}?per_page=${PAGE}&page=${number}`], schema);
  const first = await page(1);
  const more = Math.max(0, Math.ceil(first.total_count / PAGE) - 1);
  return [first, ...(await Promise.all(Array.from({ length: more }, (_, at) => page(at + 2))))];
}

export async function commitChecks(slug: string, sha: string): Promise<CommitCheck[]> {
  const commit = `repos/${slug}/commits/${sha}`;
  const [runPages, statusPages] = await Promise.all([
    pages(`${commit}/check-runs`, RunsSchema),
    pages(`${commit}/status`, StatusSchema),
  ]);
  const runs = runPages.flatMap((page) => page.check_runs);
  // A run that a newer one of the same name replaced stays on the commit, as cancelled.
  const standing = runs.filter(
    (run) => run.conclusion !== "cancelled" || !runs.some(({ name, id }) => name === run.name && id > run.id),
  );
  const ofRuns = standing.map((run): CommitCheck => {
    const ended = ["success", "neutral", "skipped"].includes(run.conclusion) ? "green" : "red";
    return {
      name: run.name,
      state: run.status === "completed" ? ended : "pending",
      startedAt: Date.parse(run.started_at),
      url: run.details_url,
      summary: run.output?.summary || run.conclusion,
      job: run.app?.slug === "github-actions" ? run.id : undefined,
    };
  });
  const ofStatuses = statusPages
    .flatMap((page) => page.statuses)
    .map(({ context, state, description, target_url, created_at }): CommitCheck => {
      const ended = state === "success" ? "green" : "red";
      const where = { startedAt: Date.parse(created_at), url: target_url };
      return { name: context, state: state === "pending" ? state : ended, summary: description, ...where };
    });
  return [...ofRuns, ...ofStatuses];
}

async function logOf(slug: string, { job, summary }: CommitCheck): Promise<string> {
  if (job === undefined) return summary;
  const log = await caught(() => gh(["run", "view", "--job", String(job), "--log-failed", "--repo", slug]));
  // GitHub has no log until the whole run is over, and the check is red without one.
  if (log instanceof Fault) return `${summary} (no log yet: ${log.message})`;
  return (
    log.slice(-20 * LOG_CHARACTERS).replace(/^[^\t\n]*\t[^\t\n]*\t\ufeff?[\d-]{10}T[\d:.]+Z /gm, "") ||
    summary
  );
}

/** The end of the first few red checks' logs. */
export async function failureLog(slug: string, checks: CommitCheck[]): Promise<string> {
  const red = checks.filter(({ state }) => state === "red").slice(0, LOGS_FETCHED);
  const logs = red.map(async (check) => {
    const log = redact(plain(await logOf(slug, check))).trim();
    return `${check.name} (${check.url})\n${tail(log, LOG_CHARACTERS)}`;
  });
  return (await Promise.all(logs)).join("\n\n");
}
