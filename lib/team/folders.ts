import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { canonical, xdg } from "../util/paths.ts";

export const PLUGIN_ID = "drover";

/** A run is its folder, wherever the ledger is out of reach. */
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

/** What a worker is pointed at. */
export const handoutsOf = ({ dir }: Folder): string[] =>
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
    // The ledger has the fact, and a run whose folder was deleted must still be killable.
  }
}
