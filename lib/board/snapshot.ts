import type { QuotaContext } from "../quota/account.ts";
import { quotasOf } from "../quota/quota.ts";
import { isoSeconds } from "../util/text.ts";
import type { Entry } from "./entry.ts";
import type { BoardSource } from "./feed.ts";
import { textOf } from "./line.ts";
import { tableOf } from "./table.ts";

/** How long headroom figures are reused. Reading them walks Codex's log folders, which is too slow for every frame. */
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

const PRINTED_COLUMNS = 240;

function recordOf(entry: Entry, now: number): object {
  const { name, workflow, team, kind, worker, state, since, task, branch, report, queued, notes } = entry;
  return {
    worker: name,
    workflow,
    team: team?.name ?? null,
    run: team?.dir ?? null,
    agent: kind,
    pane_id: worker?.pane_id || null,
    state,
    state_since: since ? isoSeconds(since) : null,
    seconds_in_state: since ? Math.max(0, Math.floor((now - since) / 1000)) : null,
    task,
    branch,
    report: report?.state ?? null,
    report_path: report?.path ?? null,
    queued,
    attention: entry.attention ?? null,
    headroom_pct: entry.headroom ?? null,
    resets: entry.limit?.resets ?? null,
    dialog: entry.dialog ?? null,
    notes,
  };
}

/** One look at the board, as records and as text. */
export async function snapshot(source: BoardSource): Promise<{ workers: object[]; lines: string[] }> {
  const looks = await Promise.all(source.feeds().map((feed) => feed.look()));
  const entries = headroomReader(source.crew)(looks.flat());
  const now = Date.now();
  const table = tableOf(entries, PRINTED_COLUMNS, now).map((line) => textOf(line).trimEnd());
  return {
    workers: entries.filter(({ gated }) => !gated).map((entry) => recordOf(entry, now)),
    lines: [source.heading().join(" · "), ...(entries.length > 0 ? table : ["No workers"])],
  };
}
