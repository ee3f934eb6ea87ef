import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { duration, optional, repeated, text } from "../cli/options.ts";
import { awaitTurns, type Crew, type WorkerStatus } from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { isWithin, requireFolder } from "../util/paths.ts";
import { until } from "../util/until.ts";
import { TIMEOUT } from "../verbs/flags.ts";
import { jobName } from "./flags.ts";
import { captainsCrew, isLaunching, ownJobs } from "./jobs.ts";
import { mirror } from "./mirror.ts";
import { actionFor, summaries } from "./record.ts";
import { requireJob } from "./target.ts";

const MIN_INTERVAL_MS = 100;
const LAUNCH_MS = 5000;

/** A job that another command is still launching has no turn to watch yet. */
async function launchesEnded(crew: Crew, timeoutMs: number): Promise<void> {
  await until(Math.min(timeoutMs, LAUNCH_MS), () => !ownJobs(crew).some(isLaunching));
}

export const WATCH: Command = command({
  name: "watch",
  summary: "Wait until any job needs the captain",
  options: {
    name: repeated(jobName("A job to watch, if not all of this captain's")),
    cwd: optional(text("DIR", "Watch only the jobs that were assigned in this folder or below it")),
    timeout: TIMEOUT,
    interval: optional(duration("ms", "How often to look when nothing is announced, from 100ms to 2s")),
  },
  notes:
    "`changed` names the jobs to collect or inspect. One that was collected does not wake it again, unless it is still at a dialog.",
  async run(values) {
    const crew = captainsCrew();
    const folder = values.cwd && requireFolder(values.cwd);
    await launchesEnded(crew, values.timeout);
    const named = await Promise.all(
      [...new Set(values.name)].map((name) => requireJob(crew, { name, "take-over": false })),
    );
    const jobs =
      named.length > 0 ? named : ownJobs(crew).filter(({ row }) => !folder || isWithin(folder, row.home));
    const actionsOf = (all: WorkerStatus[]): string[] =>
      jobs.map((job, at) => actionFor(job, all[at] as WorkerStatus));
    const isDue = (action: string): boolean => action === "collect" || action === "inspect";
    const wakes = (all: WorkerStatus[]): boolean => {
      const actions = actionsOf(all);
      const isLaunched = jobs.some(({ attempt, worker }) => !attempt && latestAttempt(crew.ledger, worker));
      return isLaunched || actions.some(isDue) || !actions.includes("wait");
    };
    const pollMs = values.interval === undefined ? undefined : Math.max(MIN_INTERVAL_MS, values.interval);
    const { standings, timedOut } = await awaitTurns(crew, jobs, {
      timeoutMs: values.timeout,
      wakes,
      pollMs,
    });
    const actions = actionsOf(standings);
    const changed = jobs.filter((_, at) => isDue(actions[at] ?? "")).map(({ row }) => row.name);
    for (const home of new Set(jobs.map(({ row }) => row.home))) mirror(crew.ledger, home);
    const idle = actions.includes("wait")
      ? "No job needs you yet; watch again"
      : "Nothing is left to wait for";
    const note = changed.length > 0 ? "Collect the changed jobs, or follow their error.next" : idle;
    return answer({
      ok: true,
      changed,
      timed_out: timedOut,
      note,
      jobs: await summaries(crew, jobs, standings),
    });
  },
});
