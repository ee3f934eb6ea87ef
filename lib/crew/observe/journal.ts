import { configFolder, configFolderOf } from "../../agents/config-folder.ts";
import { JournalReader, type JournalReading } from "../../agents/journal/reader.ts";
import { hasBackgroundWork, type JournalTurn } from "../../agents/journal/turn.ts";
import type { Profile } from "../../agents/profile.ts";
import type { View } from "../../agents/view.ts";
import { isBrief } from "../../ledger/attempts.ts";
import { CLEAR_KEY, type Delivery, lastSent } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Crew } from "../crew.ts";

/** How many earlier deliveries are searched for the same line. Older ones have been taken by now. */
const RECENT_DELIVERIES = 200;

/** Opens what a worker's CLI has logged about one delivery. This makes one call to Herdr. */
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

/** Each worker's readers for its latest brief and its latest other text. They are kept because each goes on from where it left off. */
const readers = new Map<string, { key: string; reader: JournalReader }>();

export async function journalOf(
  crew: Pick<Crew, "herdr" | "ledger">,
  { worker, profile }: { worker: Worker; profile: Profile },
  delivery: Delivery,
): Promise<JournalReader> {
  const key = `${delivery.id} ${worker.pgid}`;
  const slot = `${worker.terminal_id} ${isBrief(delivery)}`;
  const kept = readers.get(slot);
  const reader = kept?.key === key ? kept.reader : await openJournal(crew, worker, profile, delivery);
  readers.set(slot, { key, reader });
  return reader;
}

/** What the journal says of the last prompt that the worker was sent. */
export async function readJournal(
  crew: Pick<Crew, "herdr" | "ledger">,
  agent: { worker: Worker; profile: Profile },
): Promise<JournalReading> {
  const last = lastSent(crew.ledger, agent.worker);
  if (!last || last.key === CLEAR_KEY) return { problem: "Drover has sent this session no prompt" };
  return (await journalOf(crew, agent, last)).read();
}

/**
 * Adds what only the journal knows: background work, and how the turn ended. While the screen shows work,
 * the journal is not asked, because some CLIs log an end or an error and then go on.
 */
export function withJournal(view: View, turn: JournalTurn | undefined): View {
  if (!turn || view.working || view.fresh) return view;
  const background = view.background || hasBackgroundWork(turn);
  if (turn.state !== "ended") return { ...view, background };
  return { ...view, background, failure: turn.failure, limit: view.limit ?? turn.limit };
}
