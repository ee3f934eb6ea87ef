import { type Crew, openCrew, requireLead, takeOver } from "../../crew/mod.ts";
import type { Forge } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { findCaller } from "../../herdr/caller.ts";
import type { Fields, Ledger } from "../../ledger/ledger.ts";
import { withLock } from "../../ledger/lock.ts";
import type { Worker } from "../../ledger/workers.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";
import { carried, type LeadFlags, openLead, openStore } from "../lead.ts";
import { isInRepository } from "./naming.ts";
import { DRIVER, openTasks, type Role, type Task, taskById } from "./tables.ts";

export interface DriverFlags extends LeadFlags {
  timeout?: number;
  "for-reset"?: boolean;
}

/** One command of the driver. */
export interface DriverContext {
  crew: Crew;
  flags: DriverFlags;
  /** How long the command has been running. */
  clock(): number;
  /** Each checkout's forge, once it has been opened. */
  forges: Map<string, Forge>;
  /** What the command did on the way, for its result. */
  remarks: Record<string, unknown> & {
    handed_on?: { seat: number; role: Role; from: string; saved?: string }[];
  };
}

export interface TaskContext extends DriverContext {
  task: Task;
}

/** No step between two looks at the clock takes longer, unless the machine slept. */
const LONGEST_STEP_MS = 30_000;
/** A slow fetch, or the launch of a hired worker, runs under the lock. */
const LOCK_PATIENCE_MS = 900_000;

function driverWith(crew: Crew, flags: DriverFlags): DriverContext {
  crew.ledger.use(DRIVER);
  return { crew, flags, clock: awakeClock(LONGEST_STEP_MS), forges: new Map(), remarks: {} };
}

export function openDriver(flags: DriverFlags): DriverContext {
  return driverWith(openLead(flags), flags);
}

/** Acts for a task's lead, from any pane or from outside Herdr. The task stays that lead's. */
export function onBehalfOf(
  { socket, lead }: Pick<Task, "socket" | "lead">,
  flags: DriverFlags,
): DriverContext {
  const { ledger, settings } = openStore(flags);
  const caller = findCaller();
  const crew = openCrew("teamlead", { socket, pane: lead }, ledger, settings);
  return driverWith({ ...crew, caller: caller?.socket === socket ? caller.pane : undefined }, flags);
}

/** Throws when called from a worker's pane, so that no worker can decide on its own work or a colleague's. */
export async function refuseWorkersPane({ crew }: DriverContext): Promise<void> {
  const caller = findCaller();
  // A worker between two seats has no brief, but still counts as part of the team.
  const isInPool = ({ origin, workflow, socket, lead }: Worker): boolean =>
    origin === "adopted" &&
    workflow === crew.workflow &&
    openTasks(crew.ledger).some((task) => task.socket === socket && task.lead === lead);
  if (caller) await requireLead(openCrew(crew.workflow, caller, crew.ledger, crew.settings), isInPool);
}

export function taskLine({ flags }: Pick<DriverContext, "flags">, ...words: string[]): string {
  return selfLine("task", ...words, ...carried(flags));
}

export async function forgeOf({ forges, task }: TaskContext): Promise<Forge> {
  const key = `${task.slug} ${task.checkout}`;
  return forges.get(key) ?? forges.getOrInsert(key, await openForge(task.checkout, task.slug));
}

/** Runs under the task's lock, with the task read afresh from the ledger. Every change to a task goes through this. */
export function withTask<T>(context: TaskContext, work: () => Promise<T>): Promise<T> {
  const fresh = (): Promise<T> => {
    Object.assign(context.task, taskById(context.crew.ledger, context.task.id));
    return work();
  };
  return withLock(`task ${context.task.id} of ${context.crew.ledger.path}`, fresh, LOCK_PATIENCE_MS);
}

/** Runs under the lock for giving out workers and branch names, so that two tasks cannot get the same one. */
export function withSeating<T>({ crew }: DriverContext, work: () => Promise<T>): Promise<T> {
  return withLock(`the team of ${crew.lead} on ${crew.herdr.socket}`, work, LOCK_PATIENCE_MS);
}

export function leads({ herdr, lead }: Crew, task: Task): boolean {
  return task.socket === herdr.socket && task.lead === lead;
}

export function ownTasks(crew: Crew): Task[] {
  return openTasks(crew.ledger).filter((task) => leads(crew, task));
}

export function requireLeadOf(context: TaskContext): void {
  const { crew, task } = context;
  if (task.state !== "open" || leads(crew, task)) return;
  throw new Fault("serves_another", `The task ${task.name} is led from pane ${task.lead}`, {
    next: `To lead it from here: ${taskLine(context, ...(task.run_id ? ["run"] : ["wait", task.name]), "--take-over")}`,
  });
}

/** Takes the task up for this command, and stores the terms that the command changes. */
export function claimTask(driver: DriverContext, task: Task, terms: Fields<Task> = {}): TaskContext {
  const { crew, flags } = driver;
  const { ledger, herdr } = crew;
  if (task.state !== "open") return { ...driver, task };
  if (!flags["take-over"]) requireLeadOf({ ...driver, task });
  // A lead's tasks share its workers, so a trigger in the ledger moves all of them along.
  if (!leads(crew, task) && task.socket === herdr.socket) takeOver(crew, task.lead);
  ledger.update("driver_tasks", task, { ...terms, socket: herdr.socket, lead: crew.lead });
  return { ...driver, task };
}

function soleTask(driver: DriverContext): Task | undefined {
  const { crew, flags } = driver;
  const open = openTasks(crew.ledger).filter((task) => flags["take-over"] || leads(crew, task));
  if (open.length > 1) {
    throw new Fault("task_ambiguous", `Several tasks are open: ${open.map(({ name }) => name).join(", ")}`, {
      next: `Name one. To see them: ${taskLine(driver, "status")}`,
    });
  }
  const latest = "SELECT * FROM driver_tasks WHERE socket = ? AND lead = ? ORDER BY id DESC LIMIT 1";
  return open[0] ?? crew.ledger.get(latest, crew.herdr.socket, crew.lead);
}

/** Finds a task by name. This lead's open tasks and this repository's tasks come before those of other repositories. */
export function namedTask({ crew }: DriverContext, name: string): Task | undefined {
  const exact = crew.ledger.all<Task>("SELECT * FROM driver_tasks WHERE name = ? ORDER BY id DESC", name);
  const isHere = (task: Task): boolean => isInRepository(task, ".");
  const own = exact.find((task) => task.state === "open" && leads(crew, task)) ?? exact.find(isHere);
  if (own) return own;
  const sql = "SELECT * FROM driver_tasks WHERE branch IN (?1, 'task/' || ?1) ORDER BY id DESC";
  return exact.find((task) => leads(crew, task)) ?? crew.ledger.all<Task>(sql, name).find(isHere) ?? exact[0];
}

/** With no name: this lead's only open task, or else its latest. */
export function findTask(driver: DriverContext, name: string | undefined): Task {
  const task = name === undefined ? soleTask(driver) : namedTask(driver, name);
  if (task) return task;
  throw new Fault("unknown_task", name ? `No task is named "${name}"` : "This lead has no task", {
    next: taskLine(driver, "status"),
  });
}

/** For a caller that leads no task: an open task of this name, in this repository first, or else the latest. */
export function taskNamed(ledger: Ledger, name: string): Task {
  const sql =
    "SELECT * FROM driver_tasks WHERE name = ?1 OR source = ?2 ORDER BY state = 'open' DESC, id DESC";
  const found = ledger.use(DRIVER).all<Task>(sql, name, `#${name.replace(/^#/, "")}`);
  const task = found.find((each) => isInRepository(each, ".")) ?? found.find((each) => each.name === name);
  if (task) return task;
  throw new Fault("unknown_task", `No task is named "${name}"`, {
    next: "List the tasks with `drover status`",
  });
}
