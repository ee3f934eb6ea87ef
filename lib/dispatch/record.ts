import { existsSync } from "node:fs";
import { join } from "node:path";
import { continuesByItself } from "../agents/continuation.ts";
import {
  agentOf,
  type Crew,
  deliveryState,
  factsOfTurn,
  isOver,
  needsLead,
  overtakenTurns,
  troubleWith,
  type WorkerStatus,
} from "../crew/mod.ts";
import type { Session } from "../herdr/schemas.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { digest, isoSeconds } from "../util/text.ts";
import { folderOf, isLaunching, type Job } from "./jobs.ts";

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

export const workspaceOf = (paneId: string): string => paneId.split(":")[0] ?? "";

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
    deliverable: attempt?.state === "completed" && existsSync(attempt.report ?? "") ? attempt.report : null,
    created_at: stamp(worker.created_at),
    sent_at: attempt?.held ? undefined : stamp(attempt?.opened_at),
    finished_at: attempt?.state === "completed" ? stamp(attempt.closed_at) : undefined,
    collected_at: row.collected_attempt === attempt?.id ? stamp(row.collected_at) : undefined,
  };
}

export function errorOf(ledger: Ledger, job: Job, standing: WorkerStatus): Fault | undefined {
  const stop = selfLine("stop", "--name", job.row.name, "--yes");
  if (job.attempt) {
    const [wait, resend] = [collectLine(job, "--wait"), collectLine(job, "--resend")];
    const nudge = sendLine(job, "--message", "Go on with your task");
    const keeping = job.worker.worktree ? ", with this name and --worktree to keep what is done" : "";
    const replace = `${stop}, then assign the work again${keeping}`;
    return troubleWith(ledger, standing, { wait, resend, nudge, replace });
  }
  if (isLaunching(job)) return undefined;
  return new Fault(
    "launch_unfinished",
    `The command that launched ${job.row.name} ended before it gave a brief`,
    {
      next: `Repeat that command, or: ${stop}`,
    },
  );
}

/** The captain has been told of this already. A dialog or a held brief stays news while it lasts. */
function isCollected({ row, attempt }: Job, standing: WorkerStatus): boolean {
  const isSame = row.collected_outcome === (isOver(standing) ? "over" : standing.outcome);
  return row.collected_attempt === attempt?.id && isSame && standing.outcome !== "blocked" && !attempt.held;
}

export function actionFor(job: Job, standing: WorkerStatus): "wait" | "collect" | "inspect" | "none" {
  if (!job.attempt) return isLaunching(job) ? "wait" : "inspect";
  if (!needsLead(standing)) return "wait";
  if (isCollected(job, standing)) {
    const isPaused = !isOver(standing) && standing.observed && continuesByItself(standing.observed.view);
    return isPaused ? "wait" : "none";
  }
  return isOver(standing) ? "collect" : "inspect";
}

/** One job among many. */
export function summaryOf(
  crew: Crew,
  job: Job,
  standing: WorkerStatus,
  session: Session,
): Record<string, unknown> {
  const { ledger } = crew;
  const { worker } = job;
  return {
    name: worker.name,
    generation: generationOf(job),
    ...factsOfTurn(ledger, standing),
    outcome: isLaunching(job) ? "starting" : standing.outcome,
    action: actionFor(job, standing),
    state_change_seq: seqOf(session, job),
    pane_id: worker.pane_id,
    cwd: worker.cwd,
    unconfirmed_messages: overtakenTurns(crew, job, sendLine.bind(null, job), false),
    error: errorOf(ledger, job, standing) ?? null,
  };
}

export async function summaries(
  crew: Crew,
  jobs: Job[],
  standings: WorkerStatus[],
): Promise<Record<string, unknown>[]> {
  const session = await crew.herdr.lastSession();
  return jobs.map((job, at) => summaryOf(crew, job, standings[at] as WorkerStatus, session));
}
