import type { ROLES } from "../../config/repo.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { SchemaPart } from "../../ledger/schema.ts";

export type Role = (typeof ROLES)[number];

/**
 * Why a seat stays vacant. Those that may take it are `busy`, have their quota `spent` or are `stuck` until a
 * person helps; or the team has `nobody` for it, or no `second_judge`.
 */
export type Lack = "busy" | "spent" | "stuck" | "nobody" | "second_judge";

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
  /** The fix rounds that do not count against that limit. */
  free_fixes: number;
  /** The developer's worktree, and the folder of briefs and reports. */
  worktree: string;
  folder: string;
  pr_number: number | null;
  pr_url: string | null;
  /** The tip of the base that its latest commit was first checked against. */
  first_tip: string | null;
  /** The branch's commit that was merged. */
  merged_sha: string | null;
  state: "open" | "finished" | "abandoned";
  /** The `task run` that takes its decisions. Null for a task whose lead takes them. */
  run_id: number | null;
  /** A person has stopped it, so it seats and merges nothing. */
  stopped: number;
  /** The author of its issue, while the operator has yet to approve a text by someone without write access. */
  unapproved: string | null;
  /** Set once an ended task has been cleaned up. `kept` is JSON: what that had to leave in place. */
  outcome: string | null;
  kept: string | null;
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
  /** Null while the task is queued. */
  opened_at: number | null;
  /** The commit that is built on, verified, mended or released. */
  sha: string | null;
  /** What its briefs carry over from earlier stages. */
  findings: string | null;
  advisories: string | null;
  /** JSON: what the gate and the forge last said of a release, or of a merge that a person made. */
  hold: string | null;
  /** JSON: the remarks on the pull request that a fix round is to answer. */
  remarks: string | null;
  /** When a release joined the merge queue, and when a command last saw to it there. */
  queued_at: number | null;
  seen_at: number | null;
}

/** One brief of a stage. It is stored before it has a worker; its attempt is the one with its report path. */
export interface Seat {
  id: number;
  task_id: number;
  stage_id: number;
  role: Role;
  mode: string;
  /** A worker is `held` by one seat at a time, and is back in the pool once that is `done`. */
  state: "vacant" | "held" | "done";
  worker_id: number | null;
  /** While it is vacant: the worker that should take it, the one that should not, and why none has. */
  prefers: number | null;
  avoids: number | null;
  lack: Lack | null;
  worktree: string;
  /** Its worktree is set up. */
  ready: number;
  report: string;
  note: string | null;
  /** The latest of the task's decisions that its brief holds. */
  decisions_seen: number;
  /** For a seat that replaces another: which one, why, and what had been done there. */
  replaces: number | null;
  cause: string | null;
  handover: string | null;
  /** The remedies that this seat, and those that it replaces, have had since the lead last decided. */
  retries: number;
  timeouts: number;
  /** Its worker cannot go on without the lead or a person. */
  stuck: number;
  /** JSON: the trouble at which it was given up, so that its worker could be freed. */
  ending: string | null;
  opened_at: number;
  /** Since when its worker has worked without a dialog or a spent quota. */
  working_since: number | null;
  /** When its worker's spent quota comes back. */
  resets_at: number | null;
  headroom_before: number | null;
  headroom_after: number | null;
}

export const DRIVER: SchemaPart = {
  name: "driver",
  minVersion: 4,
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
    // Workers were held for a whole task. Now only a seat whose brief has gone out keeps its worker.
    `ALTER TABLE driver_tasks ADD COLUMN run_id INTEGER;
    ALTER TABLE driver_tasks ADD COLUMN stopped INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE driver_tasks ADD COLUMN unapproved TEXT;
    ALTER TABLE driver_tasks ADD COLUMN first_tip TEXT;
    ALTER TABLE driver_tasks ADD COLUMN outcome TEXT;
    ALTER TABLE driver_tasks ADD COLUMN kept TEXT;
    CREATE INDEX driver_tasks_of_run ON driver_tasks (run_id);
    CREATE INDEX driver_tasks_by_end ON driver_tasks (closed_at);
    CREATE INDEX driver_tasks_to_drive ON driver_tasks (socket, lead) WHERE outcome IS NULL;
    UPDATE driver_tasks SET outcome = state WHERE state != 'open';
    UPDATE driver_tasks SET socket = workers.socket, lead = workers.lead FROM driver_members, workers
      WHERE task_id = driver_tasks.id AND workers.id = worker_id AND retired_at IS NULL;
    DROP TABLE driver_members;
    CREATE TRIGGER driver_tasks_follow_workers AFTER UPDATE OF lead ON workers WHEN new.workflow = 'teamlead' BEGIN
      UPDATE driver_tasks SET lead = new.lead WHERE socket = old.socket AND lead = old.lead AND outcome IS NULL;
    END;
    ALTER TABLE driver_stages ADD COLUMN opened_at INTEGER;
    ALTER TABLE driver_stages ADD COLUMN remarks TEXT;
    ALTER TABLE driver_stages ADD COLUMN queued_at INTEGER;
    ALTER TABLE driver_stages ADD COLUMN seen_at INTEGER;
    UPDATE driver_stages SET opened_at = (SELECT opened_at FROM driver_tasks WHERE id = task_id);
    ALTER TABLE driver_seats RENAME TO former_seats;
    CREATE TABLE driver_seats (
      id INTEGER PRIMARY KEY, task_id INTEGER NOT NULL REFERENCES driver_tasks,
      stage_id INTEGER NOT NULL REFERENCES driver_stages, role TEXT NOT NULL, mode TEXT NOT NULL,
      state TEXT NOT NULL, worker_id INTEGER REFERENCES workers, prefers INTEGER, avoids INTEGER, lack TEXT,
      worktree TEXT NOT NULL, ready INTEGER NOT NULL DEFAULT 0, report TEXT NOT NULL, note TEXT,
      decisions_seen INTEGER NOT NULL DEFAULT 0, replaces INTEGER, cause TEXT, handover TEXT,
      retries INTEGER NOT NULL DEFAULT 0, timeouts INTEGER NOT NULL DEFAULT 0, stuck INTEGER NOT NULL DEFAULT 0,
      ending TEXT, opened_at INTEGER NOT NULL, working_since INTEGER, resets_at INTEGER,
      headroom_before REAL, headroom_after REAL
    );
    INSERT INTO driver_seats (id, task_id, stage_id, role, mode, state, worker_id, worktree, report, note,
        replaces, handover, opened_at, resets_at, headroom_before, headroom_after)
      SELECT id, task_id, stage_id, role, mode, 'done', worker_id, worktree, report, note, replaces, handover,
        (SELECT opened_at FROM driver_tasks WHERE id = task_id), resets_at, headroom_before, headroom_after
      FROM former_seats;
    UPDATE driver_seats SET state = 'vacant' WHERE role != 'release'
      AND stage_id IN (SELECT max(id) FROM driver_stages GROUP BY task_id)
      AND task_id IN (SELECT id FROM driver_tasks WHERE state = 'open')
      AND id NOT IN (SELECT replaces FROM former_seats WHERE replaces IS NOT NULL);
    UPDATE driver_seats SET ready = 1, state = iif(
        report IS (SELECT report FROM attempts WHERE worker_id = driver_seats.worker_id ORDER BY id DESC LIMIT 1),
        'held', 'done')
      WHERE state = 'vacant' AND report IN (SELECT report FROM attempts WHERE report IS NOT NULL);
    UPDATE driver_seats SET prefers = iif(role = 'developer', worker_id, NULL), worker_id = NULL
      WHERE state = 'vacant';
    DROP TABLE former_seats;
    CREATE INDEX driver_seats_of_task ON driver_seats (task_id);
    CREATE INDEX driver_seats_by_report ON driver_seats (report);
    CREATE UNIQUE INDEX driver_seats_held ON driver_seats (worker_id) WHERE state = 'held';
    CREATE TABLE driver_runs (id INTEGER PRIMARY KEY, opened_at INTEGER NOT NULL, closed_at INTEGER);
    CREATE TABLE driver_dependencies (
      task_id INTEGER NOT NULL REFERENCES driver_tasks, on_id INTEGER NOT NULL REFERENCES driver_tasks,
      PRIMARY KEY (task_id, on_id)
    );
    CREATE TABLE driver_decisions (
      id INTEGER PRIMARY KEY, task_id INTEGER NOT NULL REFERENCES driver_tasks, kind TEXT NOT NULL,
      text TEXT NOT NULL, subject TEXT, at INTEGER NOT NULL
    );
    CREATE INDEX driver_decisions_of_task ON driver_decisions (task_id);
    CREATE TABLE driver_needs (
      id INTEGER PRIMARY KEY, task_id INTEGER NOT NULL REFERENCES driver_tasks, key TEXT NOT NULL,
      state TEXT NOT NULL, reason TEXT NOT NULL, pane_id TEXT, first TEXT, next TEXT NOT NULL,
      raised_at INTEGER NOT NULL, met_at INTEGER, shown INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX driver_needs_of_task ON driver_needs (task_id);`,
    "ALTER TABLE driver_tasks ADD COLUMN free_fixes INTEGER NOT NULL DEFAULT 0",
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

export function taskById(ledger: Ledger, id: number): Task {
  return ledger.get("SELECT * FROM driver_tasks WHERE id = ?", id) as Task;
}

export function currentStage(ledger: Ledger, task: Task): Stage {
  return ledger.get(
    "SELECT * FROM driver_stages WHERE task_id = ? ORDER BY id DESC LIMIT 1",
    task.id,
  ) as Stage;
}

/** The seat that each held worker is in, by the worker's id. */
export function heldSeats(ledger: Ledger): Map<number | null, Seat> {
  const seats = ledger.all<Seat>("SELECT * FROM driver_seats WHERE state = 'held'");
  return new Map(seats.map((seat) => [seat.worker_id, seat]));
}

/** The tasks that this one depends on, and that have not been merged. */
export function unmergedDependencies(ledger: Ledger, task: Task): Task[] {
  const sql = `SELECT driver_tasks.* FROM driver_dependencies CROSS JOIN driver_tasks ON id = on_id
    WHERE task_id = ? AND merged_sha IS NULL ORDER BY id`;
  return ledger.all(sql, task.id);
}

/** Frees the task's workers, and gives up the briefs that they have not answered. */
export function closeSeats(ledger: Ledger, task: Task): void {
  ledger.run("UPDATE driver_seats SET state = 'done' WHERE task_id = ? AND state != 'done'", task.id);
  ledger.run(
    `UPDATE attempts SET state = 'abandoned', closed_at = ?
     WHERE state = 'open' AND report IN (SELECT report FROM driver_seats WHERE task_id = ?)`,
    Date.now(),
    task.id,
  );
}

export function closeTask(ledger: Ledger, task: Task, state: Task["state"]): void {
  ledger.transaction(() => {
    const now = Date.now();
    if (!ledger.updateIf("driver_tasks", task, { state: "open" }, { state, closed_at: now })) return;
    ledger.run("DELETE FROM driver_notes WHERE task_id = ?", task.id);
    ledger.run("UPDATE driver_needs SET met_at = ? WHERE task_id = ? AND met_at IS NULL", now, task.id);
    closeSeats(ledger, task);
  });
}
