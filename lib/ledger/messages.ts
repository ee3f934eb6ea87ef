import type { Ledger } from "./ledger.ts";
import type { Worker } from "./workers.ts";

/** A line in a worker's queue: a message, or a held brief. */
export interface Message {
  id: number;
  worker_id: number;
  /** Also its delivery's key. */
  key: string;
  line: string;
  sender: string | null;
  attempt_id: number | null;
  /** It is due only while this attempt is open. */
  about_id: number | null;
  /** It may join a turn that is under way. */
  mid_turn: number;
  state: "queued" | "delivered" | "unconfirmed" | "dropped";
  at: number;
}

export function queuedFor(ledger: Ledger, worker: Pick<Worker, "id">): Message[] {
  const sql = `SELECT * FROM messages INDEXED BY messages_queued WHERE worker_id = ? AND state = 'queued'
    AND NOT EXISTS (SELECT 1 FROM attempts WHERE id = about_id AND state != 'open') ORDER BY id`;
  return ledger.all(sql, worker.id);
}

export function messageByKey(ledger: Ledger, worker: Pick<Worker, "id">, key: string): Message | undefined {
  return ledger.get("SELECT * FROM messages WHERE worker_id = ? AND key = ?", worker.id, key);
}
