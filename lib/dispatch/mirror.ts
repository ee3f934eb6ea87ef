import { existsSync } from "node:fs";
import type { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import { writeWhole } from "../util/files.ts";
import { toJson } from "../util/output.ts";
import { filesAt, type Job, jobOf } from "./jobs.ts";
import { recordOf, workspaceOf } from "./record.ts";

/** The running jobs of every captain that works in `home`. */
export function jobsAt(ledger: Ledger, home: string): Job[] {
  const sql = `SELECT workers.* FROM workers INDEXED BY workers_serving CROSS JOIN dispatch_jobs USING (id)
    WHERE retired_at IS NULL AND origin != 'lead' AND home = ?`;
  const jobs = ledger.all<Worker>(sql, home).flatMap((worker) => jobOf(ledger, worker) ?? []);
  return jobs.sort((a, b) => a.row.id - b.row.id);
}

export function recordsByName(ledger: Ledger, jobs: Job[]): Record<string, unknown> {
  return Object.fromEntries(jobs.map((job) => [job.row.name, recordOf(ledger, job)]));
}

function layoutsOf(workers: Worker[]): Record<string, unknown> {
  const byCaptain = Map.groupBy(workers, ({ tab_id, lead }) => `${workspaceOf(tab_id ?? "")}:${lead}`);
  const layouts = [...byCaptain].map(([key, own]) => {
    const tabs = [...Map.groupBy(own, ({ tab_id }) => tab_id)].map(([tab_id, panes]) => ({
      tab_id,
      root_pane_id: panes[0]?.pane_id,
      pane_ids: panes.map(({ pane_id }) => pane_id),
    }));
    return [key, { workspace_id: workspaceOf(key), captain_pane_id: own[0]?.lead, tabs }];
  });
  return Object.fromEntries(layouts);
}

/** Rewrites `index.json`, which is never read back. The transaction keeps an older copy from landing last. */
export function mirror(ledger: Ledger, home: string): void {
  if (!existsSync(filesAt(home))) return;
  ledger.transaction(() => {
    const jobs = jobsAt(ledger, home);
    const placed = jobs.map(({ worker }) => worker).filter(({ tab_group }) => tab_group);
    const index = { jobs: recordsByName(ledger, jobs), layouts: layoutsOf(placed) };
    writeWhole(filesAt(home, "index.json"), `${toJson(index)}\n`);
  });
}
