import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { canonical, xdg } from "../util/paths.ts";

export const PLUGIN_ID = "drover";

/** Paths need only the run's folder, so a sandboxed worker that cannot open the ledger can work them out too. */
interface Folder {
  dir: string;
}

export function runsFolder(): string {
  return canonical(
    join(process.env.HERDR_PLUGIN_STATE_DIR || xdg("STATE", "herdr", "plugins", PLUGIN_ID), "runs"),
  );
}

export function launchersPath(): string {
  const folder =
    process.env.HERDR_PLUGIN_CONFIG_DIR || xdg("CONFIG", "herdr", "plugins", "config", PLUGIN_ID);
  return join(folder, "agents.toml");
}

/** The folders whose files a worker is told to read. */
export const readFoldersOf = ({ dir }: Folder): string[] =>
  ["briefs", "protocols", "messages"].map((name) => join(dir, name));
/** The only part of a run that a worker needs to write. */
export const inboxOf = ({ dir }: Folder): string => join(dir, "inbox");
export const reportPath = (run: Folder, name: string): string => join(inboxOf(run), `${name}.md`);
export const protocolPath = ({ dir }: Folder, name: string): string => join(dir, "protocols", `${name}.md`);
export const briefPath = ({ dir }: Folder, name: string): string => join(dir, "briefs", `${name}.md`);
const eventsPath = (run: Folder): string => join(inboxOf(run), "events.jsonl");

/** For people to read. The write also wakes any wait on this run. */
export function logEvent(run: Folder, event: string, fields: object = {}): void {
  try {
    appendFileSync(
      eventsPath(run),
      `${JSON.stringify({ at: new Date().toISOString(), event, ...fields })}\n`,
    );
  } catch {
    // The log is only a copy of what the ledger has. Ignoring the error lets a run with a deleted folder be killed.
  }
}
