import type { Ledger } from "../../ledger/ledger.ts";
import type { SchemaPart } from "../../ledger/schema.ts";

export const ROLES = ["developer", "reviewer", "tester"] as const;
export type Role = (typeof ROLES)[number];

/** One feature, from its issue to its merge. */
export interface Task {
  id: number;
  socket: string;
  lead: string;
  name: string;
  /** The shared checkout, and the repository that the change lands in, as its forge names it. */
  checkout: string;
  slug: string;
  /** What the lead gave as the issue, and the text that it stood for. */
  source: string;
  issue: string;
  branch: string;
  base: string;
  /** Drover made the branch, and so may delete it. */
  made_branch: number;
  /** The operator owns the repository, or has permitted this in their own words, or nothing is pushed. */
  owns: number;
  read_only: number;
  permission: string | null;
  until: "pr" | "merge";
  folds: number;
  max_fixes: number;
  /** The developer's worktree, and the folder of briefs and reports. */
  worktree: string;
  folder: string;
  pr_number: number | null;
  pr_url: string | null;
  /** The branch's commit that was merged. */
  merged_sha: string | null;
  state: "open" | "finished" | "abandoned";
  /** The mark of the position that the lead was last asked to judge. */
  shown: string | null;
  opened_at: number;
  closed_at: number | null;
}

/** The work between two decisions of the lead. */
export interface Stage {
  id: number;
  task_id: number;
  kind: "build" | "verify" | "fix" | "release";
  /** The commit that is verified, mended or released. */
  sha: string | null;
  /** What its briefs carry over from earlier stages. */
  findings: string | null;
  advisories: string | null;
  /** JSON: what the gate and the forge last said of a release, or of a merge that a person made. */
  hold: string | null;
}

/** One brief of a stage. It is stored before anything is typed; its attempt is the one with its report path. */
export interface Seat {
  id: number;
  task_id: number;
  stage_id: number;
  role: Role;
  mode: string;
  worker_id: number;
  worktree: string;
  report: string;
  note: string | null;
  /** For a seat that replaces another: which one, and what had been done there. */
  replaces: number | null;
  handover: string | null;
  /** When its worker's spent quota comes back. */
  resets_at: number | null;
  headroom_before: number | null;
  headroom_after: number | null;
}

export const DRIVER: SchemaPart = {
  name: "driver",
  minVersion: 3,
  migrations: [
    `CREATE TABLE driver_tasks (
      id INTEGER PRIMARY KEY, socket TEXT NOT NULL, lead TEXT NOT NULL, name TEXT NOT NULL,
      checkout TEXT NOT NULL, slug TEXT NOT NULL, source TEXT NOT NULL, issue TEXT NOT NULL,
      branch TEXT NOT NULL, base TEXT NOT NULL, owns INTEGER NOT NULL, read_only INTEGER NOT NULL,
      permission TEXT, until TEXT NOT NULL,
      folds INTEGER NOT NULL, max_fixes INTEGER NOT NULL, worktree TEXT NOT NULL, folder TEXT NOT NULL,
      pr_number INTEGER, pr_url TEXT, state TEXT NOT NULL, shown TEXT, opened_at INTEGER NOT NULL,
      closed_at INTEGER
    );
    CREATE INDEX driver_tasks_by_name ON driver_tasks (name);
    CREATE INDEX driver_tasks_by_branch ON driver_tasks (branch, checkout);
    CREATE INDEX driver_tasks_of_lead ON driver_tasks (socket, lead);
    CREATE INDEX driver_tasks_by_state ON driver_tasks (state);
    CREATE TABLE driver_stages (
      id INTEGER PRIMARY KEY, task_id INTEGER NOT NULL REFERENCES driver_tasks, kind TEXT NOT NULL,
      sha TEXT, findings TEXT, advisories TEXT, hold TEXT
    );
    CREATE INDEX driver_stages_of_task ON driver_stages (task_id);
    CREATE TABLE driver_seats (
      id INTEGER PRIMARY KEY, task_id INTEGER NOT NULL REFERENCES driver_tasks,
      stage_id INTEGER NOT NULL REFERENCES driver_stages, role TEXT NOT NULL, mode TEXT NOT NULL,
      worker_id INTEGER NOT NULL REFERENCES workers, worktree TEXT NOT NULL, report TEXT NOT NULL, note TEXT,
      replaces INTEGER, handover TEXT, resets_at INTEGER, headroom_before REAL, headroom_after REAL
    );
    CREATE INDEX driver_seats_of_task ON driver_seats (task_id);
    CREATE TABLE driver_notes (
      task_id INTEGER NOT NULL REFERENCES driver_tasks, role TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE TABLE driver_members (
      worker_id INTEGER PRIMARY KEY REFERENCES workers, task_id INTEGER NOT NULL REFERENCES driver_tasks
    );`,
    "ALTER TABLE driver_tasks ADD COLUMN made_branch INTEGER NOT NULL DEFAULT 0",
    // Workers used to release. Their seats stay for the round log, and the driver takes an open release over.
    `ALTER TABLE driver_tasks ADD COLUMN merged_sha TEXT;
    UPDATE driver_tasks SET merged_sha = (
      SELECT substr(hold, instr(hold, ' was merged at ') + 15, 40) FROM driver_stages
      WHERE task_id = driver_tasks.id AND hold ->> 'state' = 'merged'
    );
    UPDATE attempts SET state = 'abandoned', closed_at = 1000 * unixepoch()
      WHERE state = 'open' AND report IN (SELECT report FROM driver_seats WHERE role = 'release');
    DELETE FROM driver_notes WHERE role = 'release';`,
  ],
};

export function openTasks(ledger: Ledger): Task[] {
  return ledger.all("SELECT * FROM driver_tasks WHERE state = 'open' ORDER BY id");
}

export function stagesOf(ledger: Ledger, task: Task): Stage[] {
  return ledger.all("SELECT * FROM driver_stages WHERE task_id = ? ORDER BY id", task.id);
}

export function seatsOf(ledger: Ledger, task: Task): Seat[] {
  return ledger.all("SELECT * FROM driver_seats WHERE task_id = ? ORDER BY id", task.id);
}

/** Which open task each reserved worker belongs to. */
export function reservations(ledger: Ledger): Map<number, number> {
  const rows = ledger.all<{ worker_id: number; task_id: number }>("SELECT * FROM driver_members");
  return new Map(rows.map(({ worker_id, task_id }) => [worker_id, task_id]));
}

/** Ends the task and frees its workers. */
export function closeTask(ledger: Ledger, task: Task, state: Task["state"]): void {
  ledger.transaction(() => {
    const now = Date.now();
    if (!ledger.updateIf("driver_tasks", task, { state: "open" }, { state, closed_at: now })) return;
    ledger.run("DELETE FROM driver_members WHERE task_id = ?", task.id);
    ledger.run("DELETE FROM driver_notes WHERE task_id = ?", task.id);
    ledger.run(
      `UPDATE attempts SET state = 'abandoned', closed_at = ?
       WHERE state = 'open' AND report IN (SELECT report FROM driver_seats WHERE task_id = ?)`,
      now,
      task.id,
    );
  });
}
