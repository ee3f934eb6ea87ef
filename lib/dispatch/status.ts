import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { optional } from "../cli/options.ts";
import { statusNow } from "../crew/mod.ts";
import { jobName, TARGET } from "./flags.ts";
import { captainsCrew, ownJobs } from "./jobs.ts";
import { summaryOf } from "./record.ts";
import { findJob, noJobFault } from "./target.ts";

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
