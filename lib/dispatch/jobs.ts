import { join } from "node:path";
import * as v from "valibot";
import { count, defaulted, duration, type Option, toggle } from "../cli/options.ts";
import {
  AGENT_START_MS,
  type Crew,
  callerPane,
  claimedFault,
  crewOfCaller,
  HISTORY_LINES,
  isBeingLaunched,
  ownWorkers,
  requireLead,
  serves,
  takeOver,
  type WorkerStatus,
} from "../crew/mod.ts";
import { type Attempt, latestAttempt } from "../ledger/attempts.ts";
import type { Fields, Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { CWD, TIMEOUT } from "../verbs/flags.ts";

/** The nearest name that Herdr takes; empty when nothing of `typed` is left. */
export function toName(typed: string): string {
  const kept = typed
    .trim()
    .toLowerCase()
    .replace(/\s+/g, "-")
    .replace(/[^a-z0-9_-]/g, "");
  return kept.replace(/^(?=[^a-z])/, "w").slice(0, 32);
}

export function jobName(help: string): Option<string> {
  const schema = v.pipe(
    v.string(),
    v.transform(toName),
    v.nonEmpty("a name needs letters from a to z or digits"),
  );
  return { help, value: "NAME", schema };
}

export const TARGET = {
  name: jobName("The job"),
  "take-over": toggle("Make this pane the captain of that job, and of all that its captain leads"),
};

export const COMMON = {
  cwd: CWD,
  timeout: TIMEOUT,
  "start-timeout": defaulted(
    duration("ms", "How long a new agent may take to start"),
    `${AGENT_START_MS / 1000}s`,
  ),
  lines: defaulted(count("How many rows of the pane to keep in result.md"), String(HISTORY_LINES)),
};

export interface JobRow {
  /** Its worker's id. */
  id: number;
  name: string;
  /** The folder that holds `.herd-dispatch`. */
  home: string;
  mode: "assign" | "handoff" | "send_message" | "collect";
  model: string | null;
  effort: string | null;
  /** 1 if the launch creates the worktree (or the branch), and so may remove it again when the start fails. */
  makes_worktree: number;
  makes_branch: number;
  /** Herdr's count of the agent's state changes, just before its latest turn. */
  baseline_seq: number | null;
  /** The attempt that the captain last collected, and what it was told. */
  collected_attempt: number | null;
  collected_outcome: string | null;
  collected_at: number | null;
  excerpt: string | null;
}

export interface Job {
  row: JobRow;
  worker: Worker;
  /** Its latest turn. There is none until its launch has ended. */
  attempt: Attempt | undefined;
}

export type JobStatus = Job & WorkerStatus;

export const DISPATCH: SchemaPart = {
  name: "dispatch",
  minVersion: 1,
  migrations: [
    `CREATE TABLE dispatch_jobs (
      id INTEGER PRIMARY KEY REFERENCES workers, name TEXT NOT NULL, home TEXT NOT NULL, mode TEXT NOT NULL,
      model TEXT, effort TEXT, makes_worktree INTEGER NOT NULL DEFAULT 0, makes_branch INTEGER NOT NULL DEFAULT 0,
      baseline_seq INTEGER, collected_attempt INTEGER, collected_outcome TEXT, collected_at INTEGER, excerpt TEXT
    );
    CREATE INDEX workers_dispatched ON workers (socket, lead, name) WHERE workflow = 'dispatch';`,
  ],
};

export const captainsCrew = (): Crew => crewOfCaller("dispatch", DISPATCH);

const FILES = ".herd-dispatch";

export const filesAt = (home: string, ...parts: string[]): string => join(home, FILES, ...parts);

/** Where a job's files go. For a job started inside another job's worktree, that is outside it, so they outlive it. */
export const homeOf = (cwd: string): string => cwd.split(`/${FILES}/worktrees/`)[0] ?? cwd;

export const folderOf = ({ row }: Job): string => filesAt(row.home, "jobs", row.name);

export function jobOf(ledger: Ledger, worker: Worker): Job | undefined {
  const row = ledger.get<JobRow>("SELECT * FROM dispatch_jobs WHERE id = ?", worker.id);
  return row && { row, worker, attempt: latestAttempt(ledger, worker) };
}

export function recordJob(ledger: Ledger, worker: Worker, fields: Fields<JobRow>): Job {
  const { id, name } = worker;
  return ledger.transaction(
    () =>
      jobOf(ledger, worker) ?? {
        row: ledger.insert<JobRow>("dispatch_jobs", { id, name, ...fields }),
        worker,
        attempt: undefined,
      },
  );
}

/** The command that launches this job is still running, and has not briefed it yet. */
export function isLaunching({ worker, attempt }: Job): boolean {
  return !attempt && isBeingLaunched({ ...worker, stage: worker.stage ?? "starting" });
}

export function ownJobs(crew: Crew): Job[] {
  return ownWorkers(crew).flatMap((worker) => jobOf(crew.ledger, worker) ?? []);
}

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
  // A launch that was killed right after it reserved the worker has left no job row, so one is made now.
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
