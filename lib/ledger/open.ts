import { Database } from "bun:sqlite";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, Fault } from "../util/fault.ts";
import { ledgerFault, refuseStrayLog } from "./failure.ts";
import type { SchemaPart } from "./schema.ts";

interface Version {
  part: string;
  version: number;
  min_version: number;
}

export function migrate(db: Database, parts: SchemaPart[], path: string): void {
  const stepsDue = (): [SchemaPart, string[]][] => {
    const stored = db.query<Version, []>("SELECT * FROM versions").all();
    return parts.map((part) => {
      const { version = 0, min_version = 0 } = stored.find((row) => row.part === part.name) ?? {};
      if (min_version <= part.migrations.length) return [part, part.migrations.slice(version)];
      const versions = `needs ${part.name} format ${min_version}; this binary knows ${part.migrations.length}`;
      throw new Fault("state_error", `The ledger "${path}" ${versions}`, { next: "Upgrade Drover" });
    });
  };
  if (stepsDue().every(([, steps]) => steps.length === 0)) return;
  db.transaction(() => {
    // Asked again under the write lock: another process may have got there first.
    for (const [part, steps] of stepsDue().filter(([, due]) => due.length > 0)) {
      for (const step of steps) db.run(step);
      db.run("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", [
        part.name,
        part.migrations.length,
        part.minVersion,
      ]);
    }
  }).immediate();
}

/** Built aside and linked into place, so that racing first commands all find a whole ledger. */
function create(path: string, parts: SchemaPart[]): void {
  refuseStrayLog(path);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.new`;
  try {
    writeFileSync(draft, "", { mode: 0o600 });
    const db = new Database(draft);
    db.run("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    db.run("CREATE TABLE versions (part TEXT PRIMARY KEY, version INTEGER, min_version INTEGER)");
    migrate(db, parts, path);
    db.run("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL");
    db.close();
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

export function openDatabase(path: string, parts: SchemaPart[]): Database {
  try {
    if (!existsSync(path)) create(path, parts);
    const db = new Database(path, { readwrite: true, strict: true });
    db.run("PRAGMA busy_timeout = 10000; PRAGMA synchronous = NORMAL");
    migrate(db, parts, path);
    return db;
  } catch (error) {
    throw ledgerFault(path, error);
  }
}
