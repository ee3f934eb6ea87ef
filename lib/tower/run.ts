import { join } from "node:path";
import { matching, type Option } from "../cli/options.ts";
import { type Assignment, type Crew, crewOfCaller, requireLead } from "../crew/mod.ts";
import { changedSince, markTree } from "../git/changes.ts";
import { repositoryAt } from "../git/repository.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { withLock } from "../ledger/lock.ts";
import { workerById } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { loadWorkstreams, TOWER, type TowerRun, type Workstream } from "./tables.ts";

export interface Tower {
  crew: Crew;
  run: TowerRun;
}

export function workstreamName(help: string): Option<string> {
  return matching(
    "NAME",
    /^[a-z][a-z0-9_-]{0,23}$/,
    "up to 24 lowercase letters, digits, - and _, a letter first",
    help,
  );
}

export const NAME: Option<string> = workstreamName("The workstream");

export const towersCrew = (): Crew => crewOfCaller("tower", TOWER);

export function currentRun({ ledger, herdr, lead }: Crew): TowerRun | undefined {
  const sql = "SELECT * FROM tower_runs WHERE socket = ? AND lead = ? AND closed_at IS NULL";
  return ledger.get(sql, herdr.socket, lead);
}

export function openTower(): Tower {
  const crew = towersCrew();
  const run = currentRun(crew);
  if (run) return { crew, run };
  throw new Fault("no_run", "This pane has no run", { next: selfLine("init") });
}

/** For a verb that changes the run, which a worker may not. */
export async function leadTower(): Promise<Tower> {
  const tower = openTower();
  await requireLead(tower.crew);
  return tower;
}

export function workstreamsOf({ crew, run }: Tower): Workstream[] {
  return loadWorkstreams(crew.ledger, run);
}

export function requireWorkstream(tower: Tower, name: string): Workstream {
  const all = workstreamsOf(tower);
  const workstream = all.find((each) => each.name === name);
  if (workstream) return workstream;
  const names = all.map((each) => each.name).join(", ") || "none";
  throw new Fault("no_such_workstream", `This run has no workstream "${name}"; it has ${names}`, {
    next: selfLine("status"),
  });
}

export const lockOf = ({ id }: Workstream): string => `workstream ${id}`;

/** Runs `job` on the workstream as it is once nobody else is launching or changing it. */
export function withWorkstream<T>(
  tower: Tower,
  name: string,
  job: (workstream: Workstream) => Promise<T>,
): Promise<T> {
  return withLock(lockOf(requireWorkstream(tower, name)), () => job(requireWorkstream(tower, name)));
}

export function ownerOf({ crew }: Tower, workstream: Workstream): Assignment | undefined {
  const worker = workerById(crew.ledger, workstream.worker_id);
  return worker && { worker, attempt: latestAttempt(crew.ledger, worker) };
}

export const filesOf = ({ top }: TowerRun): string => join(top, ".herd-tower");

export const folderOf = (run: TowerRun, { name }: Workstream): string =>
  join(filesOf(run), `run-${run.id}`, name);

/** Records the state of the work tree, for `changesAfter`. Null outside a git repository. */
export async function markOf({ top }: TowerRun): Promise<string | null> {
  return repositoryAt(top) ? JSON.stringify(await markTree(top)) : null;
}

export async function changesAfter({ top }: TowerRun, mark: string | null): Promise<string[] | undefined> {
  return mark ? await changedSince(top, JSON.parse(mark)) : undefined;
}

/** A finished run is unfinished again once it has new work. */
export function reopenRun({ crew, run }: Tower): void {
  crew.ledger.run("UPDATE tower_runs SET finished_at = NULL WHERE id = ?", run.id);
}

/** The owners of those workstreams that are running and have been briefed. */
export function assignmentsOf(tower: Tower, workstreams: Workstream[]): Assignment[] {
  const running = workstreams.filter(({ state }) => state === "running");
  return running.flatMap((each) => ownerOf(tower, each) ?? []).filter(({ attempt }) => attempt);
}
