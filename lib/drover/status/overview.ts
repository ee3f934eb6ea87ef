import { asOnlooker, follow, isOver, SETTLE_MS, type WorkerStatus } from "../../crew/mod.ts";
import type { Session } from "../../herdr/schemas.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { memberOfWorker } from "../../team/tables.ts";
import {
  endedTasks,
  isDriven,
  openTasks,
  summaryNow,
  summaryOf,
  type Task,
  type TaskSummary,
} from "../../teamlead/mod.ts";
import { caught, Fault } from "../../util/fault.ts";
import { allWorkers, assignmentOf, contextFor, isSeated, serverCrew } from "../context.ts";
import { costOfAttempt } from "../cost.ts";
import { counted } from "../print.ts";
import { isNeed } from "./render.ts";
import { type NeedRow, type Row, rowWithCost, runLine, taskRow, workerNeed, workerRow } from "./rows.ts";

export interface Overview {
  needs_you: NeedRow[];
  running: Row[];
  /** Newest first. */
  done: Row[];
}

/** One look at a Herdr server. */
interface Look {
  session: Session;
  statuses: WorkerStatus[];
}

/** A worker that vanished is never retired by itself, and would need the person for good. */
const GONE_SHOWN_MS = 86_400_000;

const isRecent = ({ attempt }: { attempt: Attempt | undefined }): boolean =>
  attempt?.state === "open" && Date.now() - attempt.opened_at < GONE_SHOWN_MS;

/** A worker that owes something and is at rest gets the moment that it takes to tell why. */
async function lookAt(ledger: Ledger, socket: string, workers: Worker[]): Promise<Look> {
  const crew = asOnlooker(serverCrew(ledger, socket));
  // A wait would try an absent server several times.
  const session = await crew.herdr.session();
  const assignments = workers.map((worker) => assignmentOf(ledger, worker));
  const isDecided = (status: WorkerStatus): boolean =>
    status.outcome !== "resting" || status.attempt?.state !== "open" || isSeated(ledger, status);
  const { statuses } = await follow(crew, () => assignments, {
    timeoutMs: SETTLE_MS + 200,
    until: (all) => all.every(isDecided),
  });
  return { statuses, session };
}

function doneRow(ledger: Ledger, worker: Worker, attempt: Attempt): Row {
  const row = workerRow(worker, attempt, "completed", `finished its ${worker.workflow} brief`);
  return { ...row, since: attempt.closed_at ?? Date.now(), cost: costOfAttempt(ledger, attempt.id) };
}

/** The workers that hold no seat of a gated task. */
function addWorker(overview: Overview, ledger: Ledger, status: WorkerStatus): void {
  const { worker, attempt, outcome, activity } = status;
  const member = worker.workflow === "team" ? memberOfWorker(ledger, worker) : undefined;
  // In a team, a quiet report needs no closing line, and a worker that has had no task owes none.
  const hasEnded = isOver(status) || (member && outcome === "unsealed");
  const owes = attempt?.state === "open" && !hasEnded && !member?.taskless;
  const need = workerNeed(owes ? status : { ...status, attempt: undefined }, member?.attention);
  if (need && (activity !== "gone" || isRecent(status))) overview.needs_you.push(need);
  else if (owes && activity !== "gone") {
    const says = `${activity === "idle" ? "at rest, with no report yet" : activity} (${worker.workflow})`;
    overview.running.push({
      ...workerRow(worker, attempt, activity, says),
      cost: costOfAttempt(ledger, attempt.id),
    });
  }
  const isUnrecorded =
    hasEnded && attempt && ledger.get("SELECT 1 FROM attempts WHERE id = ? AND state = 'open'", attempt.id);
  if (isUnrecorded)
    overview.done.push({
      ...doneRow(ledger, worker, attempt),
      since: status.report?.modifiedAt ?? Date.now(),
    });
}

/** One need for all the tasks of one lead and repository that nothing is driving. */
function standstill(tasks: Task[], summaries: TaskSummary[], session: Session): NeedRow | undefined {
  const [first] = tasks as [Task];
  const lead = session.panes.find(({ pane_id }) => pane_id === first.lead);
  const isStopped = Boolean(first.stopped);
  // A lead that is a model calls again and again, and one that has led a task step by step may be asking the person.
  const isTended = isDriven(first) || lead?.agent_status === "working" || (lead?.agent && !first.run_id);
  if (isTended && !isStopped) return undefined;
  const unqueued = tasks.flatMap(({ name, run_id }) => (run_id ? [] : name));
  return {
    ...taskRow(summaries.find(({ id }) => id === first.id) as TaskSummary),
    ...(tasks.length > 1 && { name: counted(tasks.length, "task"), title: null }),
    state: isStopped ? "stopped" : "undriven",
    says: isStopped ? "stopped" : "paused: no run is going",
    since: Date.now(),
    reason: tasks.length > 1 ? tasks.map(({ name }) => name).join(", ") : "",
    advice: "Go on",
    command: runLine(first.checkout, ...unqueued, ...(lead?.agent ? ["--take-over"] : [])),
  };
}

function unreachable(fault: Fault, tasks: Task[]): NeedRow {
  return {
    ...{ name: "Herdr", workflow: "teamlead", repo: null, title: null, since: Date.now() },
    ...{
      state: fault.code,
      says: "cannot be reached, so its workers were not looked at",
      reason: fault.message,
    },
    advice: tasks.length > 0 ? "Start it, and use `drover run` there" : "Start it",
    command: "herdr",
  };
}

async function addServer(
  overview: Overview,
  ledger: Ledger,
  socket: string,
  workers: Worker[],
  tasks: Task[],
): Promise<void> {
  const look = await caught(() => lookAt(ledger, socket, workers));
  const statuses = look instanceof Fault ? undefined : look.statuses;
  const summaries = tasks.map((task) =>
    statuses && !isDriven(task) ? summaryNow(contextFor(task), statuses) : summaryOf(ledger, task),
  );
  for (const row of summaries.map((summary) => rowWithCost(ledger, summary))) {
    if (isNeed(row)) overview.needs_you.push(row);
    else if (row.state !== "stopped" || look instanceof Fault) overview.running.push(row);
  }
  if (look instanceof Fault) {
    if (tasks.length > 0 || workers.some((worker) => isRecent(assignmentOf(ledger, worker))))
      overview.needs_you.unshift(unreachable(look, tasks));
    return;
  }
  const isShown = ({ worker }: WorkerStatus): boolean =>
    summaries.some(({ need }) => need?.pane_id === worker.pane_id);
  for (const status of look.statuses) {
    // A free worker's dialog holds up the tasks that wait for it.
    if (!isSeated(ledger, status)) addWorker(overview, ledger, status);
    else if (status.dialog && status.attempt?.state !== "open" && !isShown(status))
      overview.needs_you.push(workerNeed(status) as NeedRow);
  }
  const groups = Map.groupBy(tasks, ({ lead, checkout, stopped }) => `${lead} ${checkout} ${stopped}`);
  for (const group of groups.values()) {
    const need = standstill(group, summaries, look.session);
    if (need) overview.needs_you.push(need);
  }
}

const COMPLETED = `SELECT * FROM attempts INDEXED BY attempts_completed
  WHERE state = 'completed' AND workflow != 'teamlead' ORDER BY closed_at DESC LIMIT ?`;

/** All workflows, leads and repositories at one moment, with the latest `doneLimit` that ended. It stores nothing. */
export async function takeOverview(ledger: Ledger, doneLimit: number): Promise<Overview> {
  const overview: Overview = { needs_you: [], running: [], done: [] };
  const [workers, tasks] = [allWorkers(ledger), openTasks(ledger)];
  const sockets = new Set([...workers, ...tasks].map(({ socket }) => socket));
  const on = <T extends { socket: string }>(socket: string, all: T[]): T[] =>
    all.filter((each) => each.socket === socket);
  await Promise.all(
    [...sockets].map((socket) => addServer(overview, ledger, socket, on(socket, workers), on(socket, tasks))),
  );
  const done = [
    ...overview.done,
    ...endedTasks(ledger, doneLimit).map((task) => rowWithCost(ledger, summaryOf(ledger, task))),
    ...ledger
      .all<Attempt>(COMPLETED, doneLimit)
      .map((attempt) => doneRow(ledger, workerById(ledger, attempt.worker_id) as Worker, attempt)),
  ];
  const isQueued = ({ state }: Row): number => Number(state === "queued");
  return {
    needs_you: overview.needs_you,
    running: overview.running.sort((a, b) => isQueued(a) - isQueued(b)),
    done: done.sort((a, b) => b.since - a.since).slice(0, doneLimit),
  };
}
