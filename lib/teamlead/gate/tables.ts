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
  ],
};
