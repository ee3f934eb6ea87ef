import { Fault } from "../cli/fault.ts";
import { release, type Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { findUnrecorded } from "./place.ts";
import { callerPane, paneOf } from "./survey.ts";

/**
 * Ends a worker's service. An owned pane is closed, while it is still that worker's terminal; any other
 * stays open. Gives the id of the pane that was closed. If Herdr refuses, the worker stays on record.
 */
export async function retire(crew: Crew, worker: Worker): Promise<string | undefined> {
  let closed: string | undefined;
  if (worker.origin === "owned") {
    const session = await crew.herdr.session();
    const pane = paneOf(session, worker) ?? (await findUnrecorded(crew, worker));
    if (pane && pane.terminal_id === (await callerPane(crew, session))?.terminal_id) {
      throw new Fault("self_target", `${worker.name} is the pane that this command runs in`, {
        next: "Run the command from another pane",
      });
    }
    if (pane) await crew.herdr.close(pane.pane_id);
    closed = pane?.pane_id;
  }
  release(crew.ledger, worker);
  return closed;
}
