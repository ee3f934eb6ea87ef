import { loadSettings } from "../config/settings.ts";
import { type Assignment, type Crew, openCrew } from "../crew/mod.ts";
import { findCaller } from "../herdr/caller.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import type { TaskContext } from "../teamlead/driver/context.ts";
import { DRIVER, type DriverFlags, onBehalfOf, type Task } from "../teamlead/mod.ts";

/** `drover` always uses the user's own settings and ledger. */
export const DRIVER_FLAGS: DriverFlags = {
  config: undefined,
  state: undefined,
  trace: false,
  "take-over": false,
  "herdr-bin": undefined,
};

export const openLedger = (): Ledger => new Ledger().use(DRIVER);

/** Acts for a task's lead, from any pane or from outside Herdr. */
export const contextFor = (task: Task): TaskContext => ({ ...onBehalfOf(task, DRIVER_FLAGS), task });

/** Acts for a worker's lead in the same way. */
export function crewFor(
  ledger: Ledger,
  { socket, lead, workflow }: Pick<Worker, "socket" | "lead" | "workflow">,
): Crew {
  const caller = findCaller();
  const crew = openCrew(workflow, { socket, pane: lead }, ledger, loadSettings());
  return { ...crew, caller: caller?.socket === socket ? caller.pane : undefined };
}

/** For looking at all the workers on one server, whoever leads them. */
export const serverCrew = (ledger: Ledger, socket: string): Crew =>
  crewFor(ledger, { socket, lead: "", workflow: "teamlead" });

/** Every worker that serves a lead, on any server. */
export function allWorkers(ledger: Ledger): Worker[] {
  const sql =
    "SELECT * FROM workers INDEXED BY workers_serving WHERE retired_at IS NULL AND origin != 'lead'";
  return ledger.all<Worker>(sql).sort((a, b) => a.id - b.id);
}

export const assignmentOf = (ledger: Ledger, worker: Worker): Assignment => ({
  worker,
  attempt: latestAttempt(ledger, worker),
});

/** Whether the worker's latest brief is for a seat of a gated task. */
export function isSeated(ledger: Ledger, { attempt }: Assignment): boolean {
  return Boolean(
    attempt?.report && ledger.get("SELECT 1 FROM driver_seats WHERE report = ?", attempt.report),
  );
}
