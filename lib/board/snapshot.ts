import { isoSeconds } from "../util/text.ts";
import type { Entry } from "./entry.ts";
import { headroomReader } from "./headroom.ts";
import { textOf } from "./line.ts";
import type { BoardSource } from "./source.ts";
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
export async function snapshot(source: BoardSource): Promise<{ workers: object[]; lines: string[] }> {
  const looks = await Promise.all(source.feeds().map((feed) => feed.look()));
  const entries = headroomReader(source.crew)(looks.flat());
  const now = Date.now();
  const table = tableOf(entries, PRINTED_COLUMNS, now).map((line) => textOf(line).trimEnd());
  return {
    workers: entries.map((entry) => recordOf(entry, now)),
    lines: [source.heading().join(" · "), ...(entries.length > 0 ? table : ["No workers"])],
  };
}
