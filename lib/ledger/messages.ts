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
  /** For a reminder: the attempt that it is about. It is sent only while that attempt is open. */
  about_id: number | null;
  /** It may join a turn that is under way. */
  mid_turn: number;
  state: "queued" | "delivered" | "unconfirmed" | "dropped";
  /** 1 once the lead has been told that it ended unconfirmed. */
  told: number;
  at: number;
}

/** A message that is about an attempt lapses when that attempt is closed. */
const NOT_LAPSED = "NOT EXISTS (SELECT 1 FROM attempts WHERE id = about_id AND state != 'open')";

/** The worker's queue, oldest first: all of it, or its first `limit` messages. */
export function queuedFor(ledger: Ledger, worker: Worker, limit = -1): Message[] {
  const sql = `SELECT * FROM messages INDEXED BY messages_queued
    WHERE worker_id = ? AND state = 'queued' AND ${NOT_LAPSED} ORDER BY id LIMIT ?`;
  return ledger.all(sql, worker.id, limit);
}

/** The messages that were entered, were not seen to arrive, and that the lead has yet to hear of. */
export function inDoubtFor(ledger: Ledger, worker: Worker): Message[] {
  const sql = `SELECT * FROM messages INDEXED BY messages_in_doubt
    WHERE worker_id = ? AND state = 'unconfirmed' AND told = 0 AND ${NOT_LAPSED} ORDER BY id`;
  return ledger.all(sql, worker.id);
}

export function dropQueued(ledger: Ledger, worker: Worker): number {
  const sql =
    "UPDATE messages INDEXED BY messages_queued SET state = 'dropped' WHERE worker_id = ? AND state = 'queued'";
  return ledger.run(sql, worker.id);
}

export function messageByKey(ledger: Ledger, worker: Worker, key: string): Message | undefined {
  return ledger.get("SELECT * FROM messages WHERE worker_id = ? AND key = ?", worker.id, key);
}
