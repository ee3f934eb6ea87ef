import type { Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";
import type { Scope } from "./scope.ts";

export const TIERS = ["default", "specialist", "maximum"] as const;

export interface TowerRun {
  id: number;
  socket: string;
  lead: string;
  /** Where the workers run, and the top of that work tree, where scopes start. */
  cwd: string;
  top: string;
  kind: string;
  label: string;
  /** What the tower's pane and tab were called before. */
  pane_label: string | null;
  tab_label: string;
  finished_at: number | null;
  closed_at: number | null;
}

/** What the tower asked for. */
export interface Terms {
  objective: string;
  scope: Scope;
  readOnly: boolean;
  deliverable: string;
  verification: string;
  boundaries?: string;
  after: string[];
  role: string;
  tier: (typeof TIERS)[number];
  kind: string;
  model?: string;
  effort?: string;
  args?: string[];
  /** The command that last gave it a new owner, and what that owner is told. */
  handover?: { key: string; note: string };
}

export interface WorkstreamRow {
  id: number;
  run_id: number;
  name: string;
  /** JSON: the `Terms`. */
  asked: string;
  state: "held" | "running" | "accepted" | "dropped";
  worker_id: number | null;
  /** JSON: a `TreeMark` from before its first worker started. */
  mark: string | null;
  /** Why it was accepted or dropped. */
  note: string | null;
  /** JSON: the fault that its launch ended in. It is not tried again until it is reassigned. */
  failure: string | null;
  started_at: number | null;
  closed_at: number | null;
}

export type Workstream = WorkstreamRow & { terms: Terms };

export const isOpen = ({ state }: Workstream): boolean => state === "held" || state === "running";

/** A verification or a review of the combined result, as the tower recorded it. */
export interface Check {
  id: number;
  run_id: number;
  what: "verification" | "review";
  passed: number;
  note: string;
  /** JSON: a `TreeMark` of what was checked. */
  mark: string | null;
  at: number;
}

export const TOWER: SchemaPart = {
  name: "tower",
  minVersion: 1,
  migrations: [
    `CREATE TABLE tower_runs (
      id INTEGER PRIMARY KEY, socket TEXT NOT NULL, lead TEXT NOT NULL, cwd TEXT NOT NULL,
      top TEXT NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL, pane_label TEXT, tab_label TEXT NOT NULL,
      finished_at INTEGER, closed_at INTEGER
    );
    CREATE INDEX tower_runs_of_lead ON tower_runs (socket, lead) WHERE closed_at IS NULL;
    CREATE TABLE tower_workstreams (
      id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES tower_runs, name TEXT NOT NULL,
      asked TEXT NOT NULL, state TEXT NOT NULL, worker_id INTEGER REFERENCES workers, mark TEXT, note TEXT,
      failure TEXT,
      started_at INTEGER, closed_at INTEGER, UNIQUE (run_id, name)
    );
    CREATE TABLE tower_checks (
      id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES tower_runs, what TEXT NOT NULL,
      passed INTEGER NOT NULL, note TEXT NOT NULL, mark TEXT, at INTEGER NOT NULL
    );
    CREATE INDEX tower_checks_of_run ON tower_checks (run_id, what);`,
  ],
};

export function loadWorkstreams(ledger: Ledger, run: TowerRun): Workstream[] {
  return ledger
    .all<WorkstreamRow>("SELECT * FROM tower_workstreams WHERE run_id = ? ORDER BY id", run.id)
    .map((row) => ({ ...row, terms: JSON.parse(row.asked) }));
}

export function latestCheck(ledger: Ledger, run: TowerRun, what: Check["what"]): Check | undefined {
  return ledger.get(
    "SELECT * FROM tower_checks WHERE run_id = ? AND what = ? ORDER BY id DESC LIMIT 1",
    run.id,
    what,
  );
}
