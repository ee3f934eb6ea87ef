import { type Crew, takeOver } from "../../crew/mod.ts";
import type { Forge } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { withLock } from "../../ledger/lock.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";
import { carried, type LeadFlags, openLead } from "../lead.ts";
import { isInRepository } from "./naming.ts";
import { DRIVER, openTasks, type Task } from "./tables.ts";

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
  /** Workers whose reading has been taken since their last brief. */
  measured: Set<number>;
  /** What the command did on the way, for its result. */
  remarks: Record<string, unknown>;
}

export interface TaskContext extends DriverContext {
  task: Task;
  /** Set by `forgeOf`. */
  forge?: Forge;
}

/** No step between two looks at the clock takes longer, unless the machine slept. */
const LONGEST_STEP_MS = 30_000;
/** A slow fetch, or the launch of a hired worker, runs under the lock. */
const LOCK_PATIENCE_MS = 900_000;

export function openDriver(flags: DriverFlags): DriverContext {
  const crew = openLead(flags);
  crew.ledger.use(DRIVER);
  return { crew, flags, clock: awakeClock(LONGEST_STEP_MS), measured: new Set(), remarks: {} };
}

export function taskLine({ flags }: Pick<DriverContext, "flags">, ...words: string[]): string {
  return selfLine("task", ...words, ...carried(flags));
}

export async function forgeOf(context: TaskContext): Promise<Forge> {
  context.forge ??= await openForge(context.task.checkout, context.task.slug);
  return context.forge;
}

export function reload({ crew, task }: TaskContext): void {
  Object.assign(task, crew.ledger.get("SELECT * FROM driver_tasks WHERE id = ?", task.id));
}

/** Whatever changes a task runs inside this, on what the ledger holds now. */
export function withTask<T>(context: TaskContext, work: () => Promise<T>): Promise<T> {
  const fresh = (): Promise<T> => {
    reload(context);
    return work();
  };
  return withLock(`task ${context.task.id} of ${context.crew.ledger.path}`, fresh, LOCK_PATIENCE_MS);
}

/** Whatever reserves workers runs inside this, so that two tasks cannot choose the same one. */
export function withSeating<T>({ crew }: DriverContext, work: () => Promise<T>): Promise<T> {
  return withLock(`the team of ${crew.lead} on ${crew.herdr.socket}`, work, LOCK_PATIENCE_MS);
}

/** A task goes with its workers, when another pane takes those over. */
export function leadOf({ ledger }: Crew, task: Task): { socket: string; lead: string } {
  const sql = `SELECT socket, lead FROM driver_members CROSS JOIN workers ON workers.id = worker_id
    WHERE task_id = ? AND retired_at IS NULL`;
  return ledger.get(sql, task.id) ?? task;
}

export function leads(crew: Crew, task: Task): boolean {
  const { socket, lead } = leadOf(crew, task);
  return socket === crew.herdr.socket && lead === crew.lead;
}

/** Takes the task up for this command, and stores the terms that the command changes. */
export function claimTask(driver: DriverContext, task: Task, terms: Fields<Task> = {}): TaskContext {
  const { crew, flags } = driver;
  if (task.state !== "open") return { ...driver, task };
  if (!leads(crew, task)) {
    const { socket, lead } = leadOf(crew, task);
    if (!flags["take-over"]) {
      throw new Fault("serves_another", `The task ${task.name} is led from pane ${lead}`, {
        next: `To lead it from here: ${taskLine(driver, "wait", task.name, "--take-over")}`,
      });
    }
    if (socket === crew.herdr.socket) takeOver(crew, lead);
  }
  crew.ledger.update("driver_tasks", task, { ...terms, socket: crew.herdr.socket, lead: crew.lead });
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

/** A name from another repository gives way to this one's task on that branch, unless this lead was given that name. */
function namedTask({ crew }: DriverContext, name: string): Task | undefined {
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
