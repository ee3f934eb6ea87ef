import type { Ledger } from "./ledger.ts";
import type { Worker } from "./workers.ts";

export interface Delivery {
  id: number;
  worker_id: number;
  /** The same for every repeat of one text. */
  key: string;
  line: string;
  state: "pending" | "confirmed" | "unconfirmed" | "refused";
  /** Set before the first Enter goes out. Until then the text is provably unsent. */
  entered: number;
  /** How often the line was already on screen before it was typed. One more time is our echo. */
  echoes: number;
  /** 0 when it took the generic path, on which the composer is not recognised. */
  checked: number;
  at: number;
}

export function deliveryByKey(ledger: Ledger, worker: { id: number }, key: string): Delivery | undefined {
  return ledger.get(
    "SELECT * FROM deliveries WHERE worker_id = ? AND key = ? ORDER BY id DESC LIMIT 1",
    worker.id,
    key,
  );
}

export function latestDelivery(ledger: Ledger, worker: Worker): Delivery | undefined {
  return ledger.get("SELECT * FROM deliveries WHERE worker_id = ? ORDER BY id DESC LIMIT 1", worker.id);
}

/** The keys of the two slash commands that Drover sends. Any other delivery is a prompt. */
export const CLEAR_KEY = "clear";
export const USAGE_KEY = "usage";

/** The last prompt or clear that got its Enter. */
export function lastSent(ledger: Ledger, worker: Worker): Delivery | undefined {
  const sql =
    "SELECT * FROM deliveries WHERE worker_id = ? AND key != ? AND entered ORDER BY id DESC LIMIT 1";
  return ledger.get(sql, worker.id, USAGE_KEY);
}
