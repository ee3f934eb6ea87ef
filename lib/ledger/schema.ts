/** The tables of the core, or of one workflow. */
export interface SchemaPart {
  name: string;
  /** Append only: a released step never changes, and a step only adds. */
  migrations: string[];
  /** The fewest migrations that a binary must know to use this part safely. */
  minVersion: number;
}

export const CORE: SchemaPart = {
  name: "core",
  minVersion: 1,
  migrations: [
    `CREATE TABLE workers (
      id INTEGER PRIMARY KEY, socket TEXT NOT NULL, pane_id TEXT NOT NULL, terminal_id TEXT NOT NULL,
      name TEXT NOT NULL, kind TEXT NOT NULL, origin TEXT NOT NULL, lead TEXT NOT NULL, workflow TEXT NOT NULL,
      task TEXT, role TEXT, branch TEXT, cwd TEXT, worktree TEXT, tab_id TEXT, launch TEXT, session TEXT,
      pgid INTEGER, state TEXT, state_since INTEGER, state_screen TEXT,
      launch_key TEXT, launcher INTEGER, stage TEXT, placing TEXT, tab_group TEXT, cleared_session TEXT,
      created_at INTEGER NOT NULL, retired_at INTEGER
    );
    CREATE UNIQUE INDEX workers_serving ON workers (socket, terminal_id)
      WHERE retired_at IS NULL AND origin != 'lead';
    CREATE INDEX workers_leading ON workers (socket, terminal_id, name) WHERE origin = 'lead';
    CREATE TABLE attempts (
      id INTEGER PRIMARY KEY, worker_id INTEGER NOT NULL REFERENCES workers, workflow TEXT NOT NULL,
      task TEXT, role TEXT, branch TEXT, content TEXT NOT NULL, brief TEXT, line TEXT NOT NULL,
      report TEXT, seal TEXT, state TEXT NOT NULL, cleared INTEGER NOT NULL DEFAULT 0,
      held INTEGER NOT NULL DEFAULT 0, report_after REAL NOT NULL DEFAULT 0,
      waited_ms INTEGER NOT NULL DEFAULT 0, opened_at INTEGER NOT NULL, started_at INTEGER, closed_at INTEGER
    );
    CREATE INDEX attempts_of_worker ON attempts (worker_id);
    CREATE INDEX attempts_by_report ON attempts (report);
    CREATE TABLE deliveries (
      id INTEGER PRIMARY KEY, worker_id INTEGER NOT NULL REFERENCES workers, key TEXT NOT NULL,
      line TEXT NOT NULL, state TEXT NOT NULL, entered INTEGER NOT NULL DEFAULT 0,
      echoes INTEGER NOT NULL DEFAULT 0, checked INTEGER NOT NULL DEFAULT 1, at INTEGER NOT NULL
    );
    CREATE INDEX deliveries_by_key ON deliveries (worker_id, key);
    CREATE INDEX deliveries_of_worker ON deliveries (worker_id);
    CREATE TABLE messages (
      id INTEGER PRIMARY KEY, worker_id INTEGER NOT NULL REFERENCES workers, key TEXT NOT NULL,
      line TEXT NOT NULL, sender TEXT, attempt_id INTEGER REFERENCES attempts, mid_turn INTEGER NOT NULL,
      state TEXT NOT NULL, at INTEGER NOT NULL, about_id INTEGER REFERENCES attempts,
      told INTEGER NOT NULL DEFAULT 0
    );
    CREATE UNIQUE INDEX messages_by_key ON messages (worker_id, key);
    CREATE INDEX messages_queued ON messages (worker_id) WHERE state = 'queued';
    CREATE INDEX messages_in_doubt ON messages (worker_id) WHERE state = 'unconfirmed' AND told = 0;
    CREATE TABLE open_commands (id TEXT PRIMARY KEY, digest TEXT NOT NULL);
    CREATE INDEX open_commands_by_digest ON open_commands (digest);`,
    `ALTER TABLE attempts ADD COLUMN stage TEXT;
    ALTER TABLE attempts ADD COLUMN input_tokens INTEGER;
    ALTER TABLE attempts ADD COLUMN output_tokens INTEGER;
    ALTER TABLE attempts ADD COLUMN cost_usd REAL;
    ALTER TABLE attempts ADD COLUMN tokens_final INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX attempts_by_start ON attempts (opened_at, started_at, input_tokens, output_tokens, cost_usd);
    CREATE INDEX attempts_completed ON attempts (closed_at) WHERE state = 'completed' AND workflow != 'teamlead';
    ALTER TABLE workers ADD COLUMN announced TEXT;`,
    "ALTER TABLE attempts ADD COLUMN interrupted_at INTEGER",
    "ALTER TABLE workers ADD COLUMN config_home TEXT",
  ],
};
