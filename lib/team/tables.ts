import type { Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";

export interface TeamRun {
  id: number;
  dir: string;
  socket: string;
  name: string;
  topology: "star" | "mesh";
  cwd: string;
  /** A digest of the spec, which tells a repeated `spawn` from a new team. */
  print: string;
  /** The commit that new branches start from. */
  base: string | null;
  /** JSON: a list of shell commands. */
  setup: string;
  setup_timeout_ms: number | null;
  /** `god_pane` is the id in the god's own environment, even after a move. `god_id` is its row in `workers`. */
  god_pane: string;
  god_id: number;
  lifecycle: "active" | "ended";
  created_at: number;
}

/** `failed`: the agent ended in its pane. `orphaned`: the pane went. `ended` and `released`: killed. */
export type Lifecycle = "pending" | "running" | "failed" | "orphaned" | "ended" | "released";

/** A worker's place in a team. Its name holds within the run; Herdr's name for it may have a number added. */
export interface TeamMember {
  id: number;
  run_id: number;
  name: string;
  agent: string;
  kind: string;
  role: string;
  task: string | null;
  cwd: string;
  /** Set when `cwd` is a worktree of its own. */
  branch: string | null;
  /** JSON: the launch preferences. */
  launch: string;
  mid_turn: number;
  adopted: number;
  worker_id: number | null;
  lifecycle: Lifecycle;
  /** Why its launch or its teardown stopped. */
  error: string | null;
  /** The request that awaits acknowledgement, and the key of the message that carried it. */
  attention: string | null;
  attention_key: string | null;
  /** The modification time of the report that was last read. */
  read_mark: number | null;
  blocked_at: number | null;
  /** The id of the command that gave it its latest task. */
  task_id: string | null;
  /** Its first brief tells it to await a task, and none has come. */
  taskless: number;
}

export const TEAM: SchemaPart = {
  name: "team",
  minVersion: 1,
  migrations: [
    `CREATE TABLE team_runs (
      id INTEGER PRIMARY KEY, dir TEXT NOT NULL UNIQUE, socket TEXT NOT NULL, name TEXT NOT NULL,
      topology TEXT NOT NULL, cwd TEXT NOT NULL, print TEXT NOT NULL, base TEXT, setup TEXT NOT NULL,
      setup_timeout_ms INTEGER, god_pane TEXT NOT NULL, god_id INTEGER NOT NULL REFERENCES workers,
      lifecycle TEXT NOT NULL, created_at INTEGER NOT NULL
    );
    CREATE INDEX team_runs_active ON team_runs (socket) WHERE lifecycle = 'active';
    CREATE TABLE team_members (
      id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES team_runs, name TEXT NOT NULL,
      agent TEXT NOT NULL, kind TEXT NOT NULL, role TEXT NOT NULL, task TEXT, cwd TEXT NOT NULL, branch TEXT,
      launch TEXT NOT NULL, mid_turn INTEGER NOT NULL, adopted INTEGER NOT NULL,
      worker_id INTEGER REFERENCES workers, lifecycle TEXT NOT NULL, error TEXT,
      attention TEXT, attention_key TEXT, read_mark REAL, blocked_at INTEGER, task_id TEXT,
      taskless INTEGER NOT NULL DEFAULT 0, UNIQUE (run_id, name)
    );
    CREATE INDEX team_members_by_worker ON team_members (worker_id);
    CREATE INDEX team_members_running ON team_members (run_id) WHERE lifecycle = 'running';
    CREATE TABLE team_texts (message_id INTEGER PRIMARY KEY REFERENCES messages, text TEXT NOT NULL);`,
  ],
};

export function isLive({ lifecycle }: Pick<TeamMember, "lifecycle">): boolean {
  return lifecycle === "pending" || lifecycle === "running";
}

export function isKilled({ lifecycle }: Pick<TeamMember, "lifecycle">): boolean {
  return lifecycle === "ended" || lifecycle === "released";
}

/** The newest active runs, newest first. */
export function newestRuns(ledger: Ledger, socket: string, limit: number): TeamRun[] {
  const sql = "SELECT * FROM team_runs WHERE socket = ? AND lifecycle = 'active' ORDER BY id DESC LIMIT ?";
  return ledger.all(sql, socket, limit);
}

export const distinct = (runs: TeamRun[]): TeamRun[] => [
  ...new Map(runs.map((run) => [run.id, run])).values(),
];

/** The active runs whose god or worker is in this pane, newest first. */
export function runsOfPane(ledger: Ledger, socket: string, pane: string): TeamRun[] {
  const sql = `SELECT r.* FROM team_runs r JOIN workers god ON god.id = god_id
    WHERE r.socket = ?1 AND lifecycle = 'active' AND (?2 IN (god_pane, god.pane_id) OR r.id IN (
      SELECT run_id FROM workers w CROSS JOIN team_members ON worker_id = w.id
      WHERE w.socket = ?1 AND w.pane_id = ?2 AND w.retired_at IS NULL AND w.origin != 'lead'
    )) ORDER BY r.id DESC`;
  return ledger.all(sql, socket, pane);
}

/** The active runs that have a running worker. A run that nobody killed stays active for ever, so most have none. */
export function runsAtWork(ledger: Ledger, socket: string): TeamRun[] {
  const sql = `SELECT * FROM team_runs WHERE +socket = ? AND lifecycle = 'active'
    AND id IN (SELECT run_id FROM team_members WHERE lifecycle = 'running')`;
  return ledger.all(sql, socket);
}

export function runAt(ledger: Ledger, dir: string): TeamRun | undefined {
  return ledger.get("SELECT * FROM team_runs WHERE dir = ?", dir);
}

export function membersOf(ledger: Ledger, run: TeamRun): TeamMember[] {
  return ledger.all("SELECT * FROM team_members WHERE run_id = ? ORDER BY id", run.id);
}

export function memberOfWorker(ledger: Ledger, worker: { id: number }): TeamMember | undefined {
  return ledger.use(TEAM).get("SELECT * FROM team_members WHERE worker_id = ? ORDER BY id DESC", worker.id);
}

export function runOfMember(ledger: Ledger, member: TeamMember): TeamRun {
  return ledger.get("SELECT * FROM team_runs WHERE id = ?", member.run_id) as TeamRun;
}
