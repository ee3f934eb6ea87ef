import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, Fault } from "../util/fault.ts";
import { stateDir } from "../util/paths.ts";
import { digest } from "../util/text.ts";
import { until } from "../util/until.ts";
import { ledgerFault } from "./open.ts";

const pathOf = (name: string): string => stateDir("locks", digest(name));

/**
 * Takes the lock called `name` if it is free, and returns the function that gives it back. A lock is an
 * exclusive transaction on a database of its own, so it ends when its holder dies.
 */
export function tryLock(name: string): (() => void) | undefined {
  const path = pathOf(name);
  let db: Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    db = new Database(path);
    db.run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return () => db?.close();
  } catch (error) {
    db?.close();
    if (codeOf(error).startsWith("SQLITE_BUSY")) return undefined;
    throw ledgerFault(path, error, "lock");
  }
}

/** For a lock whose name will never be used again. */
export function forgetLock(name: string): void {
  rmSync(pathOf(name), { force: true });
}

export async function withLock<T>(name: string, job: () => Promise<T>, patienceMs = 60_000): Promise<T> {
  const release = await until(patienceMs, () => tryLock(name));
  if (!release) {
    throw new Fault("lock_busy", `Another Drover command has held ${name} for ${patienceMs / 1000} s`, {
      next: "Let it finish, then repeat the command",
    });
  }
  try {
    return await job();
  } finally {
    release();
  }
}

/**
 * For a plugin's hook, of which Herdr runs 32 at most. One process does the job and one waits. Any other returns
 * at once with nothing, since the waiting one will see its event's effect.
 */
export async function oneAtATime<T>(name: string, job: () => Promise<T>): Promise<T | undefined> {
  const leaveLine = tryLock(`the line for ${name}`);
  if (!leaveLine) return undefined;
  return await withLock(name, () => {
    leaveLine();
    return job();
  });
}

/** Whether somebody holds the lock. It only reads, so two that ask at once do not take each other for the holder. */
export function isLocked(name: string): boolean {
  const path = stateDir("locks", digest(name));
  if (!existsSync(path)) return false;
  try {
    using db = new Database(path, { readonly: true });
    db.query("PRAGMA schema_version").get();
    return false;
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_BUSY")) return true;
    throw ledgerFault(path, error, "lock");
  }
}
