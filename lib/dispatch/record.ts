import { existsSync } from "node:fs";
import { join } from "node:path";
import { continuesByItself } from "../agents/continuation.ts";
import {
  agentOf,
  type Crew,
  deliveryState,
  isOver,
  needsLead,
  overtakenTurns,
  reportOf,
  turnError,
  turnFacts,
} from "../crew/mod.ts";
import type { Session } from "../herdr/schemas.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { toJson } from "../util/output.ts";
import { selfLine } from "../util/shell.ts";
import { digest, isoSeconds } from "../util/text.ts";
import { filesAt, folderOf, isLaunching, type Job, type JobStatus, jobOf } from "./jobs.ts";

const stamp = (time: number | null | undefined): string | undefined => (time ? isoSeconds(time) : undefined);

export const generationOf = ({ attempt }: Job): string | null =>
  attempt ? digest(String(attempt.id), attempt.content) : null;

export const dumpOf = (job: Job): string => join(folderOf(job), "result.md");

export const collectLine = ({ row }: Job, flag: string): string =>
  selfLine("collect", "--name", row.name, flag);

export const sendLine = ({ row }: Job, ...flags: string[]): string =>
  selfLine("send", "--name", row.name, ...flags);

export const seqOf = (session: Session, { worker }: Job): number | null =>
  agentOf(session, worker)?.state_change_seq ?? null;

const workspaceOf = (paneId: string): string => paneId.split(":")[0] ?? "";

/** What the ledger alone knows of a job. */
export function recordOf(ledger: Ledger, job: Job): Record<string, unknown> {
  const { row, worker, attempt } = job;
  return {
    name: worker.name,
    mode: row.mode,
    status: worker.state === "gone" ? "unknown" : (worker.state ?? "unknown"),
    kind: worker.kind,
    role: worker.role ?? "worker",
    model: row.model ?? undefined,
    effort: row.effort ?? undefined,
    pane_id: worker.pane_id,
    tab_id: worker.tab_id,
    workspace_id: workspaceOf(worker.pane_id),
    captain_pane_id: worker.lead,
    cwd: worker.cwd,
    worktree: worker.worktree ?? undefined,
    branch: worker.branch ?? undefined,
    brief: attempt?.brief ?? null,
    generation: generationOf(job),
    delivery: deliveryState(ledger, attempt),
    baseline_seq: row.baseline_seq,
    result: existsSync(dumpOf(job)) ? dumpOf(job) : null,
    deliverable: (attempt?.state === "completed" && reportOf(attempt)?.path) || null,
    created_at: stamp(worker.created_at),
    sent_at: attempt?.held ? undefined : stamp(attempt?.opened_at),
    finished_at: attempt?.state === "completed" ? stamp(attempt.closed_at) : undefined,
    collected_at: row.collected_attempt === attempt?.id ? stamp(row.collected_at) : undefined,
  };
}

export function errorOf(job: JobStatus): Fault | undefined {
  const { name } = job.row;
  const stop = selfLine("stop", "--name", name, "--yes");
  if (!job.attempt) {
    const message = `The command that launched ${name} ended before it gave a brief`;
    const next = `Repeat that command, or: ${stop}`;
    return isLaunching(job) ? undefined : new Fault("launch_unfinished", message, { next });
  }
  const keeping = job.worker.worktree ? ", with this name and --worktree to keep what is done" : "";
  return turnError(job, {
    wait: collectLine(job, "--wait"),
    resend: collectLine(job, "--resend"),
    nudge: sendLine(job, "--message", "Go on with your task"),
    replace: `${stop}, then assign the work again${keeping}`,
    recover: selfLine("recover"),
  });
}

/** The captain has been told of this outcome already. A dialog or a held brief is news for as long as it lasts. */
function isCollected(job: JobStatus): boolean {
  const { row, attempt, outcome } = job;
  const isSame = row.collected_outcome === (isOver(job) ? "over" : outcome);
  return row.collected_attempt === attempt?.id && isSame && outcome !== "blocked" && !attempt.held;
}

export function actionFor(job: JobStatus): "wait" | "collect" | "inspect" | "none" {
  if (!job.attempt) return isLaunching(job) ? "wait" : "inspect";
  if (!needsLead(job)) return "wait";
  if (!isCollected(job)) return isOver(job) ? "collect" : "inspect";
  return !isOver(job) && job.observed && continuesByItself(job.observed.view) ? "wait" : "none";
}

/** One job in a list. */
export async function summaryOf(crew: Crew, job: JobStatus): Promise<Record<string, unknown>> {
  const { worker } = job;
  return {
    name: worker.name,
    generation: generationOf(job),
    ...turnFacts(job),
    outcome: isLaunching(job) ? "starting" : job.outcome,
    action: actionFor(job),
    state_change_seq: seqOf(await crew.herdr.lastSession(), job),
    pane_id: worker.pane_id,
    cwd: worker.cwd,
    unconfirmed_messages: overtakenTurns(crew, job, sendLine.bind(null, job), false),
    error: errorOf(job) ?? null,
  };
}

/** The running jobs of every captain that works in `home`. */
export function jobsAt(ledger: Ledger, home: string): Job[] {
  const sql = `SELECT workers.* FROM workers INDEXED BY workers_serving CROSS JOIN dispatch_jobs USING (id)
    WHERE retired_at IS NULL AND origin != 'lead' AND home = ?`;
  const jobs = ledger.all<Worker>(sql, home).flatMap((worker) => jobOf(ledger, worker) ?? []);
  return jobs.sort((a, b) => a.row.id - b.row.id);
}

export function recordsByName(ledger: Ledger, jobs: Job[]): Record<string, unknown> {
  return Object.fromEntries(jobs.map((job) => [job.row.name, recordOf(ledger, job)]));
}

function layoutsOf(workers: Worker[]): Record<string, unknown> {
  const byCaptain = Map.groupBy(workers, ({ tab_id, lead }) => `${workspaceOf(tab_id ?? "")}:${lead}`);
  const layouts = [...byCaptain].map(([key, own]) => {
    const tabs = [...Map.groupBy(own, ({ tab_id }) => tab_id)].map(([tab_id, panes]) => ({
      tab_id,
      root_pane_id: panes[0]?.pane_id,
      pane_ids: panes.map(({ pane_id }) => pane_id),
    }));
    return [key, { workspace_id: workspaceOf(key), captain_pane_id: own[0]?.lead, tabs }];
  });
  return Object.fromEntries(layouts);
}

/**
 * Rewrites `index.json`, which is only for others to read. The transaction keeps a stale copy from being written
 * last.
 */
export function writeIndex(ledger: Ledger, home: string): void {
  if (!existsSync(filesAt(home))) return;
  ledger.transaction(() => {
    const jobs = jobsAt(ledger, home);
    const placed = jobs.map(({ worker }) => worker).filter(({ tab_group }) => tab_group);
    const index = { jobs: recordsByName(ledger, jobs), layouts: layoutsOf(placed) };
    writeWhole(filesAt(home, "index.json"), `${toJson(index)}\n`);
  });
}
