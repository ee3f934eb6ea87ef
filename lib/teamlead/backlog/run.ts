import { Fault } from "../../util/fault.ts";
import {
  claimTask,
  type DriverContext,
  leads,
  ownTasks,
  refuseWorkersPane,
  taskLine,
  withSeating,
} from "../driver/context.ts";
import { isInRepository } from "../driver/naming.ts";
import { openNeed } from "../driver/needs.ts";
import { drive } from "../driver/scheduler.ts";
import { dueVacancies, isUnderWay, stateOf, type TaskSnapshot } from "../driver/state.ts";
import { openTasks, type Task, taskById } from "../driver/tables.ts";
import { type Backlog, enqueue, hireForRun } from "./enqueue.ts";
import { whyNoStarts } from "./holds.ts";
import { currentRun, tasksOfRun } from "./runs.ts";
import { summaryOf, type TaskSummary } from "./summary.ts";

export interface RunOptions {
  timeoutMs: number;
  /** It does not return for a need, and takes up answers as they come. */
  stays?: boolean;
  onProgress?(tasks: TaskSummary[]): void;
}

export interface RunResult {
  state: "finished" | "needs_lead" | "stopped" | "working";
  tasks: TaskSummary[];
  /** Why no task is being started. */
  held?: string;
  /** The tasks that wait at a need, those that no result has shown first. */
  parked: TaskSnapshot[];
  remarks: DriverContext["remarks"];
}

/** Whether the task will make progress with nobody's help. False for one that waits on a dependency. */
function isMoving({ crew }: DriverContext, snapshot: TaskSnapshot): boolean {
  const { task, stage, seats, awaits } = snapshot;
  if (task.state !== "open") return Boolean(task.run_id) && task.outcome === null && !snapshot.fault;
  if (seats.some(({ state }) => state === "working" || state === "waiting")) return !task.stopped;
  const state = stateOf(snapshot);
  // A run takes the usual decisions itself, so a task with no open need is only waiting for a failed step's retry.
  if (!isUnderWay(state)) return Boolean(task.run_id) && !task.stopped && !openNeed(crew.ledger, task);
  const isHeldBack =
    stage.kind === "build" && seats.every(({ worker }) => !worker) && whyNoStarts(crew.ledger, task);
  if (isHeldBack) return false;
  // A queued task that could start is taken on by the next seating, or waits behind one that has been.
  if (stage.opened_at === null) return false;
  const vacancies = dueVacancies(snapshot);
  return (
    awaits.length === 0 && (vacancies.length === 0 || vacancies.some(({ seat }) => seat.lack !== "stuck"))
  );
}

/** Takes up this lead's run or, with `--take-over`, the one in this repository that another pane led. */
function resume(driver: DriverContext, { repo, terms }: Backlog, isBare: boolean): void {
  const { crew } = driver;
  const inRun = (tasks: Task[]): Task[] => tasks.filter(({ run_id }) => run_id);
  const others = inRun(openTasks(crew.ledger)).filter(
    (task) => !leads(crew, task) && isInRepository(task, repo),
  );
  if (isBare && inRun(ownTasks(crew)).length === 0) for (const task of others) claimTask(driver, task);
  for (const task of inRun(ownTasks(crew))) claimTask(driver, task, { ...(isBare && terms), stopped: 0 });
}

function nothingToRun(driver: DriverContext, { label }: Backlog): Fault {
  const own = ownTasks(driver.crew).map(({ name }) => name);
  return new Fault(
    "unknown_task",
    label ? `No open issue has the label "${label}"` : "This lead has no run to go on with",
    {
      next:
        own.length > 0
          ? `To have your open tasks driven to their end: ${taskLine(driver, "run", ...own)}`
          : `Name issues or task files: ${taskLine(driver, "run", "--help")}`,
    },
  );
}

/** Adds tasks to the lead's run, and drives it until all have ended, something needs the lead, or the time is up. */
export async function runBacklog(
  driver: DriverContext,
  backlog: Backlog,
  options: RunOptions,
): Promise<RunResult> {
  const { crew } = driver;
  const { ledger } = crew;
  const isBare = backlog.tasks.length === 0 && !backlog.label;
  await refuseWorkersPane(driver);
  const named = await enqueue(driver, backlog);
  resume(driver, backlog, isBare);
  const run = currentRun(crew);
  const open = ownTasks(crew).filter(({ run_id }) => run_id);
  if (named.length === 0 && !run) throw nothingToRun(driver, backlog);
  if (named.length === 0 && backlog.label) driver.remarks.notice = nothingToRun(driver, backlog).message;
  const [first] = open;
  if (first && isBare) await withSeating(driver, () => hireForRun(driver, first.checkout, backlog.hire));
  const tasksNow = (): Task[] => {
    const all = [
      ...(run && (first || named.length === 0) ? tasksOfRun(ledger, run.id) : []),
      ...ownTasks(crew).filter(({ run_id }) => run_id),
      ...named,
    ];
    return [...new Set(all.map(({ id }) => id))].sort((a, b) => a - b).map((id) => taskById(ledger, id));
  };
  const summaries = (): TaskSummary[] => tasksNow().map((task) => summaryOf(ledger, task));
  const isOurs = ({ task }: TaskSnapshot): boolean => task.run_id !== null;
  const isNews = ({ task }: TaskSnapshot): boolean => openNeed(ledger, task)?.shown === 0;
  const isOver = (snapshot: TaskSnapshot): boolean =>
    snapshot.task.state !== "open" && !isMoving(driver, snapshot);
  const isHalted = (all: TaskSnapshot[]): boolean =>
    options.stays
      ? all.filter(isOurs).every((snapshot) => isOver(snapshot) || snapshot.task.stopped)
      : all.filter(isOurs).every(isOver) ||
        all.filter(isOurs).some(isNews) ||
        !all.some((each) => isMoving(driver, each));
  const snapshots = await drive(driver, {
    timeoutMs: options.timeoutMs,
    until: isHalted,
    onChange: () => options.onProgress?.(summaries()),
  });
  const left = snapshots.filter((snapshot) => isOurs(snapshot) && !isOver(snapshot));
  const parked = left.filter(({ task }) => !task.stopped && openNeed(ledger, task));
  const needsLead = parked.some(isNews) || !snapshots.some((each) => isMoving(driver, each));
  const isStopped = left.every(({ task }) => task.stopped);
  return {
    state: left.length === 0 ? "finished" : isStopped ? "stopped" : needsLead ? "needs_lead" : "working",
    tasks: summaries(),
    held: left.flatMap(({ task, stage }) => (stage.kind === "build" && whyNoStarts(ledger, task)) || [])[0],
    parked: parked.toSorted((a, b) => Number(isNews(b)) - Number(isNews(a))),
    remarks: driver.remarks,
  };
}
