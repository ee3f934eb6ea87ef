import { type Crew, callerPane, claimedFault, requireLead, serves, takeOver } from "../crew/mod.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { type Job, jobOf, recordJob } from "./jobs.ts";

interface Target {
  name: string;
  "take-over": boolean;
}

/** This captain's running job of that name. Somebody else's is refused, unless it is taken over. */
export async function findJob(crew: Crew, target: Target): Promise<Job | undefined> {
  const namesakes = servingWorkers(crew.ledger, crew.herdr.socket).filter(({ name }) => name === target.name);
  const worker = namesakes.findLast((each) => serves(each, crew)) ?? namesakes.at(-1);
  if (!worker) return undefined;
  if (!serves(worker, crew)) {
    if (!target["take-over"] || worker.workflow !== crew.workflow) throw claimedFault(worker);
    await requireLead(crew);
    takeOver(crew, worker.lead);
    worker.lead = crew.lead;
  }
  // A launch that was killed at its first step has a worker and no row.
  return (
    jobOf(crew.ledger, worker) ??
    recordJob(crew.ledger, worker, { home: worker.cwd ?? process.cwd(), mode: "assign" })
  );
}

/** The last job of that name that this captain has stopped. */
function stoppedJob(crew: Crew, name: string): Job | undefined {
  const { ledger } = crew;
  const sql = `SELECT * FROM workers WHERE workflow = 'dispatch' AND socket = ? AND lead = ? AND name = ?
    AND pane_id != '' ORDER BY id DESC LIMIT 1`;
  const worker = ledger.get<Worker>(sql, crew.herdr.socket, crew.lead, name);
  return worker && jobOf(ledger, worker);
}

/** Why a name is no job of this captain's. */
export async function noJobFault(crew: Crew, name: string): Promise<Fault> {
  const session = await crew.herdr.session();
  const agent = session.agents.find((each) => each.name === name);
  if (!agent)
    return new Fault("no_such_job", `This captain has no job "${name}"`, { next: selfLine("status") });
  if (agent.terminal_id === (await callerPane(crew, session))?.terminal_id) {
    return new Fault("self_target", `"${name}" is the captain's own pane`, { next: "Name a worker" });
  }
  return new Fault("not_our_worker", `The agent "${name}" was not started by this captain`, {
    next: `Leave it to the user, or talk to it with: ${selfLine("send", "--name", name)} --message <text>`,
  });
}

export async function requireJob(crew: Crew, target: Target): Promise<Job> {
  const job = (await findJob(crew, target)) ?? stoppedJob(crew, target.name);
  if (job) return job;
  throw await noJobFault(crew, target.name);
}
