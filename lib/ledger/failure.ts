import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, Fault, messageOf, OUTSIDE_SANDBOX } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";

/** The log holds the latest writes, so it goes where the ledger goes. */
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
  // In this order: a command that is making the ledger right now makes the log second.
  if (!existsSync(`${path}-wal`) || existsSync(path)) return;
  throw new Fault("state_error", `The ledger "${path}" is gone, but its log is still there`, {
    kind: "tool",
    next: `Put the ledger back, or set the log aside and start a new one: ${setAside(path)}`,
  });
}
