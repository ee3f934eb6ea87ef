import type { SchemaPart } from "../../ledger/schema.ts";

export const GATE: SchemaPart = {
  name: "gate",
  minVersion: 1,
  migrations: [
    `CREATE INDEX gate_attempts_by_branch ON attempts (branch, role);
    CREATE TABLE gate_relabels (
      report TEXT NOT NULL, text TEXT NOT NULL, label TEXT NOT NULL, reason TEXT NOT NULL, at INTEGER NOT NULL,
      PRIMARY KEY (report, text)
    );`,
    `CREATE TABLE gate_accepted (
      attempt_id INTEGER PRIMARY KEY REFERENCES attempts, text TEXT NOT NULL, at INTEGER NOT NULL
    );
    CREATE TABLE gate_returned (
      question TEXT PRIMARY KEY, attempt_id INTEGER NOT NULL REFERENCES attempts, text TEXT NOT NULL
    );
    CREATE TABLE gate_pushers (attempt_id INTEGER PRIMARY KEY REFERENCES attempts, sha TEXT NOT NULL);
    CREATE TABLE gate_sensitive (
      repository TEXT NOT NULL, sha TEXT NOT NULL, found TEXT NOT NULL, approved_at INTEGER,
      PRIMARY KEY (repository, sha)
    );`,
  ],
};
