import { isoSeconds } from "../cli/text.ts";
import type { Deck } from "./deck.ts";
import type { Entry } from "./entry.ts";
import { headroomReader } from "./headroom.ts";
import { textOf } from "./line.ts";
import { tableOf } from "./table.ts";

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
export async function snapshot(deck: Deck): Promise<{ workers: object[]; lines: string[] }> {
  const looks = await Promise.all(deck.feeds().map((feed) => feed.look()));
  const entries = headroomReader(deck.crew)(looks.flat());
  const now = Date.now();
  const table = tableOf(entries, PRINTED_COLUMNS, now).map((line) => textOf(line).trimEnd());
  return {
    workers: entries.map((entry) => recordOf(entry, now)),
    lines: [deck.heading().join(" · "), ...(entries.length > 0 ? table : ["No workers"])],
  };
}
