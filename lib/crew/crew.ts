import { loadSettings, type Settings } from "../config/settings.ts";
import { type Caller, requireCaller } from "../herdr/caller.ts";
import { Herdr } from "../herdr/client.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";
import { servingWorkers, type Worker, type Workflow } from "../ledger/workers.ts";

/** What a workflow needs to act on workers, for one lead. */
export interface Crew {
  herdr: Herdr;
  ledger: Ledger;
  settings: Settings;
  workflow: Workflow;
  /** The lead's pane. */
  lead: string;
  /** The pane that this command runs in, which is never typed into or closed. A plugin hook has none. */
  caller: string | undefined;
}

export function openCrew(workflow: Workflow, caller: Caller, ledger: Ledger, settings: Settings): Crew {
  return {
    herdr: new Herdr(caller.socket),
    ledger,
    settings,
    workflow,
    lead: caller.pane,
    caller: caller.pane,
  };
}

export function serves(worker: Worker, crew: Crew): boolean {
  return worker.lead === crew.lead && worker.workflow === crew.workflow;
}

export function ownWorkers(crew: Crew): Worker[] {
  return servingWorkers(crew.ledger, crew.herdr.socket).filter((worker) => serves(worker, crew));
}

export function crewOfCaller(workflow: Workflow, part: SchemaPart): Crew {
  return openCrew(workflow, requireCaller(), new Ledger().use(part), loadSettings());
}

/** The same crew for a caller that only looks: `follow` then sends no key, renames nobody and stores nothing. */
export function asOnlooker(crew: Crew): Crew {
  return { ...crew, ledger: new Ledger(crew.ledger.path, true) };
}
