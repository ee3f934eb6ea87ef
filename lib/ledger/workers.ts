import type { Ledger } from "./ledger.ts";

export type Workflow = "teamlead" | "dispatch" | "team" | "tower";

export interface Worker {
  id: number;
  socket: string;
  pane_id: string;
  terminal_id: string;
  name: string;
  kind: string;
  /** `found`: a named agent in the team lead's own repository, which the lead has not named itself. */
  origin: "owned" | "adopted" | "found";
  /** The lead's pane, on the same socket. */
  lead: string;
  workflow: Workflow;
  task: string | null;
  role: string | null;
  branch: string | null;
  cwd: string | null;
  worktree: string | null;
  tab_id: string | null;
  /** JSON: the arguments that it was launched with. */
  launch: string | null;
  /** The CLI's own conversation id, where Herdr knows it. */
  session: string | null;
  /** The agent's process group, which tells it from a later agent in the same pane. */
  pgid: number | null;
  state: string | null;
  state_since: number | null;
  state_screen: string | null;
  created_at: number;
  retired_at: number | null;
}

/** Every worker that serves some lead on this server. */
export function servingWorkers(ledger: Ledger, socket: string): Worker[] {
  const sql = "SELECT * FROM workers WHERE socket = ? AND retired_at IS NULL";
  return ledger.all<Worker>(sql, socket).sort((a, b) => a.id - b.id);
}

export function workerById(ledger: Ledger, id: number | null): Worker | undefined {
  return ledger.get("SELECT * FROM workers WHERE id = ?", id);
}

/** Ends a worker's service. Its pane is left alone. */
export function release(ledger: Ledger, worker: Worker): void {
  ledger.transaction(() => {
    const now = Date.now();
    ledger.update("workers", worker, { retired_at: now });
    ledger.run(
      "UPDATE attempts SET state = 'abandoned', closed_at = ? WHERE worker_id = ? AND state = 'open'",
      now,
      worker.id,
    );
  });
}
