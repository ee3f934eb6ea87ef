import { withLock } from "../ledger/lock.ts";
import { release, type Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { findUnrecorded } from "./place.ts";
import { callerPane, ownPaneFault, paneOf } from "./survey.ts";

const QUEUE_MS = 300_000;

async function closePane(crew: Crew, worker: Worker): Promise<string | undefined> {
  const session = await crew.herdr.session();
  const pane = paneOf(session, worker) ?? (await findUnrecorded(crew, worker));
  if (!pane) return undefined;
  if (pane.terminal_id === (await callerPane(crew, session))?.terminal_id)
    throw ownPaneFault(worker.name, "Run the command from another pane");
  await crew.herdr.close(pane.pane_id);
  return pane.pane_id;
}

/**
 * Ends a worker's service. An owned pane is closed, while it is still that worker's terminal; any other
 * stays open. Gives the id of the pane that was closed. If Herdr refuses, the worker stays on record.
 */
export async function retire(crew: Crew, worker: Worker): Promise<string | undefined> {
  // Herdr answers nobody while it closes a pane, for up to 750 ms. Many at once would outlast every deadline.
  const closed =
    worker.origin === "owned"
      ? await withLock(`the closing of panes on ${worker.socket}`, () => closePane(crew, worker), QUEUE_MS)
      : undefined;
  release(crew.ledger, worker);
  return closed;
}
