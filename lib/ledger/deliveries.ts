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
  /** How often the line stood in the transcript beforehand. */
  echoes: number;
  /** 0 when it went through `agent.prompt`, with no look at the composer. */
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
