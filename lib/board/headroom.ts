import type { QuotaContext } from "../quota/account.ts";
import { quotasOf } from "../quota/quota.ts";
import type { Entry } from "./entry.ts";

/** A reading walks Codex's log folders, which is too much for every frame. */
const FRESH_MS = 10_000;

/** Gives a function that adds each living worker's headroom to its row. */
export function headroomReader(books: QuotaContext): (entries: Entry[]) => Entry[] {
  let read = { cast: "", at: 0, left: new Map<number, number | null>() };
  return (entries) => {
    const workers = entries.flatMap(({ worker, screen }) => (screen !== undefined && worker) || []);
    const cast = workers.map(({ id }) => id).join();
    const at = performance.now();
    if (cast !== read.cast || at - read.at > FRESH_MS) {
      read = { cast, at, left: new Map(quotasOf(books, workers).map(({ worker, pct }) => [worker.id, pct])) };
    }
    return entries.map((entry) => ({
      ...entry,
      headroom: entry.limit ? 0 : ((entry.worker && read.left.get(entry.worker.id)) ?? undefined),
    }));
  };
}
