import { configFolder, configFolderOf } from "../../agents/config-folder.ts";
import { JournalReader } from "../../agents/journal/reader.ts";
import type { Profile } from "../../agents/profile.ts";
import type { Delivery } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Crew } from "../crew.ts";

/** How many earlier deliveries are searched for the same line. Older ones have been taken by now. */
const RECENT_DELIVERIES = 200;

/**
 * Opens what a worker's CLI has logged about one delivery. This makes one call to Herdr. Keep the reader
 * between looks, since its `read` makes none and takes in only new records.
 */
export async function openJournal(
  { herdr, ledger }: Pick<Crew, "herdr" | "ledger">,
  worker: Worker,
  profile: Profile,
  { id, line, at }: Delivery,
): Promise<JournalReader> {
  const processes = profile.journal ? (await herdr.processes(worker.pane_id)).foreground_processes : [];
  const pids = processes.map(({ pid }) => pid);
  const others = "SELECT 1 FROM deliveries WHERE id > ? AND line = ? AND worker_id != ?";
  return new JournalReader(profile.journal, {
    configFolder: configFolderOf(profile, pids) ?? configFolder(profile),
    cwd: worker.cwd ?? "",
    pids,
    session: worker.session,
    line,
    sentAt: at,
    sentToOthers: () => Boolean(ledger.get(others, id - RECENT_DELIVERIES, line, worker.id)),
  });
}
