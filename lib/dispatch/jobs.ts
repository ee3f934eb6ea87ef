import { join } from "node:path";
import { type Crew, crewOfCaller, isBeingLaunched, ownWorkers, type WorkerStatus } from "../crew/mod.ts";
import { type Attempt, latestAttempt } from "../ledger/attempts.ts";
import type { Fields, Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";
import type { Worker } from "../ledger/workers.ts";

export interface JobRow {
  /** Its worker's id. */
  id: number;
  name: string;
  /** The folder that holds `.herd-dispatch`. */
  home: string;
  mode: "assign" | "handoff" | "send_message" | "collect";
  model: string | null;
  effort: string | null;
  /** What its launch set out to make, and so may take back. */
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

const DISPATCH: SchemaPart = {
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

export const filesAt = (home: string, ...parts: string[]): string => join(home, ".herd-dispatch", ...parts);

/** A job that runs in another job's worktree keeps its files outside that, so that they outlive it. */
export const homeOf = (cwd: string): string => cwd.split("/.herd-dispatch/worktrees/")[0] ?? cwd;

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

/** Its launcher still runs, and has yet to give it its first turn. */
export function isLaunching({ worker, attempt }: Job): boolean {
  return !attempt && isBeingLaunched({ ...worker, stage: worker.stage ?? "starting" });
}

export function ownJobs(crew: Crew): Job[] {
  return ownWorkers(crew).flatMap((worker) => jobOf(crew.ledger, worker) ?? []);
}
