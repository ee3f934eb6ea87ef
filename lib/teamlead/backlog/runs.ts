import { type Crew, notify } from "../../crew/mod.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Task } from "../driver/tables.ts";

/** The tasks of one lead that go on without its decisions, from the first that is added until the last has ended. */
interface Run {
  id: number;
  opened_at: number;
  closed_at: number | null;
}

/** The lead's run that still has work or, failing that, its latest. */
export function currentRun({ ledger, herdr, lead }: Crew): Run | undefined {
  const sql = `SELECT driver_runs.* FROM driver_tasks CROSS JOIN driver_runs ON driver_runs.id = run_id
    WHERE socket = ? AND lead = ? ORDER BY outcome IS NULL DESC, run_id DESC LIMIT 1`;
  return ledger.get(sql, herdr.socket, lead);
}

/** The run that new tasks join. */
export function openRun(crew: Crew): Run {
  const run = currentRun(crew);
  const hasWork = run && tasksOfRun(crew.ledger, run.id).some(({ outcome }) => outcome === null);
  return hasWork ? run : crew.ledger.insert<Run>("driver_runs", { opened_at: Date.now() });
}

export function tasksOfRun(ledger: Ledger, run: number): Task[] {
  return ledger.all("SELECT * FROM driver_tasks WHERE run_id = ? ORDER BY id", run);
}

/** Announces the end of the task's run, once, if no task of it is left. */
export async function closeRunIfOver(crew: Crew, { run_id }: Task): Promise<void> {
  const tasks = run_id ? tasksOfRun(crew.ledger, run_id) : [];
  if (tasks.length === 0 || tasks.some(({ outcome }) => outcome === null)) return;
  const sql = "UPDATE driver_runs SET closed_at = ? WHERE id = ? AND closed_at IS NULL";
  if (crew.ledger.run(sql, Date.now(), run_id) === 0) return;
  const merged = tasks.filter(({ merged_sha }) => merged_sha).length;
  await notify(crew, { title: "The run has ended", body: `Merged: ${merged} of ${tasks.length}` });
}
