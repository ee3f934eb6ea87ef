import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { duration, optional, repeated, text } from "../cli/options.ts";
import { follow, statusNow } from "../crew/mod.ts";
import { workerById } from "../ledger/workers.ts";
import { isWithin, requireFolder } from "../util/paths.ts";
import { CWD, TIMEOUT } from "../verbs/flags.ts";
import {
  captainsCrew,
  findJob,
  homeOf,
  type Job,
  type JobStatus,
  jobName,
  jobOf,
  noJobFault,
  ownJobs,
  requireJob,
  TARGET,
} from "./jobs.ts";
import { actionFor, jobsAt, recordsByName, summaryOf, writeIndex } from "./record.ts";

export const LIST: Command = command({
  name: "list",
  summary: "List every agent on the server, and the jobs that run from this folder",
  options: { cwd: CWD },
  async run(values) {
    const { herdr, ledger } = captainsCrew();
    const { agents } = await herdr.session();
    return answer({
      ok: true,
      agents,
      jobs: recordsByName(ledger, jobsAt(ledger, homeOf(requireFolder(values.cwd ?? ".")))),
    });
  },
});

export const STATUS: Command = command({
  name: "status",
  summary: "Show how one job stands, or all of this captain's",
  options: { ...TARGET, name: optional(jobName("The job, or any live agent, if not all jobs")) },
  async run(values) {
    const crew = captainsCrew();
    const { name } = values;
    if (name === undefined) {
      const jobs = await statusNow(crew, ownJobs(crew));
      return answer({ ok: true, jobs: await Promise.all(jobs.map((job) => summaryOf(crew, job))) });
    }
    const job = await findJob(crew, { ...values, name });
    const [status] = await statusNow(crew, job ? [job] : []);
    const session = await crew.herdr.lastSession();
    const agent =
      session.agents.find((each) =>
        job ? each.terminal_id === job.worker.terminal_id : each.name === name,
      ) ?? null;
    if (status) {
      const summary = await summaryOf(crew, status);
      return answer({ ok: !summary.error && summary.status !== "unknown", ...summary, agent });
    }
    if (!agent) throw await noJobFault(crew, name);
    return answer({ ok: agent.agent_status !== "unknown", name, status: agent.agent_status, agent });
  },
});

const MIN_INTERVAL_MS = 100;

const isDue = (job: JobStatus): boolean => /collect|inspect/.test(actionFor(job));
const isAwaited = (job: JobStatus): boolean => actionFor(job) === "wait";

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

    const named = await Promise.all(
      [...new Set(values.name)].map((name) => requireJob(crew, { name, "take-over": false })),
    );
    const select = (): Job[] =>
      named.length > 0
        ? named.flatMap(
            ({ worker }) => jobOf(crew.ledger, workerById(crew.ledger, worker.id) ?? worker) ?? [],
          )
        : ownJobs(crew).filter(({ row }) => !folder || isWithin(folder, row.home));
    const { statuses: jobs, timedOut } = await follow(crew, select, {
      timeoutMs: values.timeout,
      until: (all) => all.some(isDue) || !all.some(isAwaited),
      pollMs: values.interval === undefined ? undefined : Math.max(MIN_INTERVAL_MS, values.interval),
    });
    const changed = jobs.filter(isDue).map(({ row }) => row.name);
    for (const home of new Set(jobs.map(({ row }) => row.home))) writeIndex(crew.ledger, home);
    const idle = jobs.some(isAwaited) ? "No job needs you yet; watch again" : "Nothing is left to wait for";
    const note = changed.length > 0 ? "Collect the changed jobs, or follow their error.next" : idle;
    const summaries = await Promise.all(jobs.map((job) => summaryOf(crew, job)));
    return answer({ ok: true, changed, timed_out: timedOut, note, jobs: summaries });
  },
});
