import type { Crew } from "../../crew/mod.ts";
import type { Caller } from "../../herdr/caller.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { SchemaPart } from "../../ledger/schema.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Snapshot } from "./measure.ts";

const KEPT_SNAPSHOTS = 20;
/** How many of the latest workers to bear a name count towards its turns in a role. */
const ROTATION_WORKERS = 100;

const SEATING: SchemaPart = {
  name: "seating",
  minVersion: 1,
  migrations: [
    `CREATE TABLE snapshots (id INTEGER PRIMARY KEY, document TEXT NOT NULL);
    CREATE TABLE measurements (
      id INTEGER PRIMARY KEY REFERENCES workers, at INTEGER NOT NULL, measured_at TEXT NOT NULL, busy INTEGER NOT NULL
    );
    CREATE INDEX seating_names ON workers (name, workflow);
    CREATE INDEX seating_roles ON attempts (worker_id, role, started_at);
    CREATE INDEX seating_assignments ON attempts (id) WHERE workflow = 'teamlead';`,
  ],
};

/** When a worker was last looked at, and whether it was then working or blocked. */
interface Measurement {
  at: number;
  measured_at: string;
  busy: number;
}

/**
 * Stores the snapshot and each worker's measurement. A worker that is gone or not in it loses its own, and is not
 * seated.
 */
export function saveSnapshot({ ledger }: Crew, snapshot: Snapshot, workers: Worker[], at: number): void {
  ledger.use(SEATING).transaction(() => {
    const { id } = ledger.insert<{ id: number; document: string }>("snapshots", {
      document: JSON.stringify(snapshot),
    });
    ledger.run("DELETE FROM snapshots WHERE id <= ?", id - KEPT_SNAPSHOTS);
    for (const worker of workers) {
      const record = snapshot.agents[worker.name];
      ledger.run("DELETE FROM measurements WHERE id = ?", worker.id);
      if (record?.state) {
        const sql = "INSERT INTO measurements VALUES (?, ?, ?, ?)";
        ledger.run(sql, worker.id, at, snapshot.measured_at, Number(record.skipped));
      }
    }
  });
}

/** Newest last. */
export function recentSnapshots(ledger: Ledger): Snapshot[] {
  const rows = ledger.use(SEATING).all<{ document: string }>("SELECT document FROM snapshots ORDER BY id");
  return rows.map(({ document }) => JSON.parse(document));
}

export function measurementOf(ledger: Ledger, worker: Worker): Measurement | undefined {
  return ledger.use(SEATING).get("SELECT * FROM measurements WHERE id = ?", worker.id);
}

/** The caller's measured workers, newest first. Outside Herdr, those of the lead that measured last. */
export function measuredWorkers(ledger: Ledger, caller: Caller | undefined): (Worker & Measurement)[] {
  const sql = `SELECT * FROM workers INDEXED BY workers_serving CROSS JOIN measurements USING (id)
    WHERE retired_at IS NULL AND origin != 'lead' AND workflow = 'teamlead' ORDER BY at DESC, id`;
  const all = ledger.use(SEATING).all<Worker & Measurement>(sql);
  const [socket, lead] = caller ? [caller.socket, caller.pane] : [all[0]?.socket, all[0]?.lead];
  return all.filter((worker) => worker.socket === socket && worker.lead === lead);
}

/** Counts how often a worker has held a role, by name so that it outlasts a restart. Unstarted briefs do not count. */
export function roleCounter(ledger: Ledger): (name: string, role: string) => number {
  const sql = `SELECT count(*) AS times FROM (
      SELECT id FROM workers WHERE name = ? AND workflow = 'teamlead' ORDER BY id DESC LIMIT ${ROTATION_WORKERS}
    ) named CROSS JOIN attempts ON worker_id = named.id WHERE role = ? AND started_at IS NOT NULL`;
  const counted = new Map<string, number>();
  return (name, role) => {
    const key = `${name}\0${role}`;
    const times = counted.get(key) ?? ledger.use(SEATING).get<{ times: number }>(sql, name, role)?.times ?? 0;
    counted.set(key, times);
    return times;
  };
}
