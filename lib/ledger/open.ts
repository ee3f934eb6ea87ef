import { Database } from "bun:sqlite";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, Fault, messageOf, OUTSIDE_SANDBOX } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import type { SchemaPart } from "./schema.ts";

/** The shell command that moves a damaged ledger away, together with SQLite's log, which holds its latest writes. */
function setAside(path: string): string {
  const folder = shellLine(join(dirname(path), `damaged-${Date.now()}`));
  return `mkdir ${folder} && mv ${shellLine(path)}* ${folder}`;
}

function remedyFor(path: string, error: unknown): string {
  if (/NOTADB|CORRUPT/.test(codeOf(error)) || /no such (?:table|column)|no column/.test(messageOf(error)))
    return `Restore it from a backup, or set it aside and start a new one: ${setAside(path)}`;
  if (/BUSY/.test(codeOf(error))) return "Close the program that has it locked, then repeat the command";
  return `Make "${dirname(path)}" writable, with room on its disk, then repeat the command. ${OUTSIDE_SANDBOX}`;
}

export function ledgerFault(path: string, error: unknown, what = "ledger"): Fault {
  if (error instanceof Fault) return error;
  return new Fault("state_error", `Cannot use the ${what} "${path}": ${messageOf(error)}`, {
    kind: "tool",
    next: remedyFor(path, error),
    cause: error,
  });
}

/** SQLite would replay an old ledger's log into a new one. */
export function refuseStrayLog(path: string): void {
  // The log is tested first. A command that is creating the ledger right now makes the ledger before the log.
  if (!existsSync(`${path}-wal`) || existsSync(path)) return;
  throw new Fault("state_error", `The ledger "${path}" is gone, but its log is still there`, {
    kind: "tool",
    next: `Put the ledger back, or set the log aside and start a new one: ${setAside(path)}`,
  });
}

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

/** Builds the ledger under another name and links it into place, so that no parallel command sees half of it. */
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
