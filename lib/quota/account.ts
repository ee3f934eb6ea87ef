import { homedir } from "node:os";
import { configFolder, configFolderOf } from "../agents/config-folder.ts";
import type { PassiveSource } from "../agents/profile.ts";
import { builtInProfile } from "../agents/registry.ts";
import type { Settings } from "../config/settings.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { canonical } from "../util/paths.ts";
import { QUOTA } from "./store.ts";
import { readTap, type Tap, tapPath, tapsFolder } from "./tap-file.ts";

export interface QuotaContext {
  ledger: Ledger;
  settings: Settings;
}

/** A worker as far as quota goes: the account whose budget it spends, and the model that it runs. */
export interface Subscriber {
  worker: Worker;
  folder: string;
  account: string;
  model: string | null;
  /** The quota figures that Claude Code last passed to this worker's status line. */
  tap: Tap | undefined;
}

/** What a look at the running worker showed. */
interface RunningAgent {
  pids?: number[];
  model?: string | null;
}

export function hasSource({ kind }: Worker, source: PassiveSource): boolean {
  return builtInProfile(kind).quotaSources?.includes(source) ?? false;
}

export function subscriberOf(
  { ledger, settings }: QuotaContext,
  worker: Worker,
  observed: RunningAgent = {},
): Subscriber {
  const { kind, pgid } = worker;
  const profile = builtInProfile(kind);
  const sql = "SELECT folder, model FROM quota_workers WHERE id = ?";
  const known = ledger.use(QUOTA).get<Pick<Subscriber, "folder" | "model">>(sql, worker.id);
  const agent = settings.agents.find(({ name }) => name === worker.name);
  const tap = hasSource(worker, "status-line")
    ? readTap(tapPath(tapsFolder(), worker.socket, worker.pane_id))
    : undefined;
  const folder =
    (agent?.config_dir && canonical(agent.config_dir.replace(/^~/, homedir))) ||
    configFolderOf(profile, observed.pids ?? []) ||
    known?.folder ||
    configFolderOf(profile, pgid ? [pgid] : []) ||
    tap?.folder ||
    configFolder(profile);
  // Pane ids are reused, so the status-line file for this pane may be from an earlier agent.
  const ownTap = tap?.folder === folder ? tap : undefined;
  return {
    worker,
    folder,
    account: agent?.account ?? agent?.window_group ?? `${kind}:${folder}`,
    model: observed.model ?? ownTap?.status.model?.id ?? known?.model ?? (agent?.model_label || null),
    tap: ownTap,
  };
}

export function rememberSubscriber(ledger: Ledger, { worker, folder, account, model }: Subscriber): void {
  ledger
    .use(QUOTA)
    .run("INSERT OR REPLACE INTO quota_workers VALUES (?, ?, ?, ?)", worker.id, folder, account, model);
}

/** False if the settings put two accounts in this worker's config folder. Its files could then be about either. */
export function ownsFolder({ ledger }: QuotaContext, { worker, folder, account }: Subscriber): boolean {
  const sql = "SELECT 1 FROM quota_workers WHERE id = ? AND folder = ? AND account != ?";
  const others = servingWorkers(ledger, worker.socket).filter(({ id }) => id !== worker.id);
  return !others.some(({ id }) => ledger.use(QUOTA).get(sql, id, folder, account));
}
