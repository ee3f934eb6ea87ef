import type { Ledger } from "./ledger.ts";

export type Workflow = "teamlead" | "dispatch" | "team" | "tower";

export interface Worker {
  id: number;
  socket: string;
  pane_id: string;
  terminal_id: string;
  name: string;
  kind: string;
  /**
   * `found`: a named agent in the team lead's own repository, which the lead has not named itself.
   * `lead`: no worker, but a lead that gets messages under the same rules.
   */
  origin: "owned" | "adopted" | "found" | "lead";
  /** The lead's pane, on the same socket. */
  lead: string;
  workflow: Workflow;
  task: string | null;
  role: string | null;
  branch: string | null;
  cwd: string | null;
  worktree: string | null;
  tab_id: string | null;
  /** Workers with the same group share the tabs that Drover opens for them. */
  tab_group: string | null;
  /** JSON: the command that it was launched with, as a list of words. */
  launch: string | null;
  /** The value of its CLI's variable for the config folder, and so for the account. Empty if unset, null if unknown. */
  config_home: string | null;
  /** `launch_key` is the same for every repeat of one launch. `launcher` is the pid of the command that is doing it. */
  launch_key: string | null;
  launcher: number | null;
  /** How far an unfinished launch has got: no pane yet, a shell, the command typed. */
  stage: "placing" | "placed" | "starting" | null;
  /** JSON: how to recognise the pane that was asked for, should the launcher die before it hears back. */
  placing: string | null;
  /** The CLI's own conversation id, where Herdr knows it. */
  session: string | null;
  /** The conversation that our last clear ended, which Herdr goes on naming for a moment. */
  cleared_session: string | null;
  /** The agent's process group, which tells it from a later agent in the same pane. */
  pgid: number | null;
  state: string | null;
  state_since: number | null;
  state_screen: string | null;
  /** The trouble that the person was last notified of. */
  announced: string | null;
  created_at: number;
  retired_at: number | null;
}

/** Every worker that serves some lead on this server. */
export function servingWorkers(ledger: Ledger, socket: string): Worker[] {
  const sql = "SELECT * FROM workers WHERE socket = ? AND retired_at IS NULL AND origin != 'lead'";
  return ledger.all<Worker>(sql, socket).sort((a, b) => a.id - b.id);
}

export function workerById(ledger: Ledger, id: number | null): Worker | undefined {
  return ledger.get("SELECT * FROM workers WHERE id = ?", id);
}
