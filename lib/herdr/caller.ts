import { Fault } from "../util/fault.ts";
import { canonical, xdg } from "../util/paths.ts";

/** The pane that a command runs in, and its server. */
export interface Caller {
  socket: string;
  pane: string;
}

export function socketPath(): string {
  const { HERDR_SOCKET_PATH: explicit, HERDR_SESSION: session } = process.env;
  const folder = session && session !== "default" ? ["sessions", session] : [];
  return canonical(explicit || xdg("CONFIG", "herdr", ...folder, "herdr.sock"));
}

export function findCaller(): Caller | undefined {
  const { HERDR_ENV: inside, HERDR_PANE_ID: pane } = process.env;
  return inside === "1" && pane ? { socket: socketPath(), pane } : undefined;
}

export function requireCaller(): Caller {
  const caller = findCaller();
  if (caller) return caller;
  const missing = process.env.HERDR_ENV === "1" ? "HERDR_PANE_ID is empty" : "HERDR_ENV is not 1";
  throw new Fault("outside_herdr", `This is not a Herdr pane: ${missing}`, {
    next: "Start Herdr and run this command in one of its panes",
  });
}
