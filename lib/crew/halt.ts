import { closeAttempt, latestAttempt } from "../ledger/attempts.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { look, type Sight } from "./look.ts";
import { pressUntil, withKeyboard } from "./ready.ts";
import { isAtRest } from "./status.ts";

/** A turn, a dialog, or a CLI's offer to go on by itself when its quota is back. */
function canBeCancelled({ status, view, profile }: Sight): boolean {
  const goesOn =
    view.limit &&
    view.lines.slice(view.transcript.length).some((line) => profile.screen?.notDialog?.test(line));
  return !isAtRest(status) || Boolean(goesOn);
}

/**
 * Takes its work away from a worker, with the CLI's own cancel key, and leaves the pane open. False, with
 * nothing changed on record, if the worker could still write afterwards.
 */
export function halt(crew: Crew, worker: Worker): Promise<boolean> {
  return withKeyboard(worker, async () => {
    let sight = await look(crew, worker);
    const key = sight?.profile.cancelKey;
    // A start-up dialog is left for a person: an agent that has had no brief can do no harm.
    const hasBegun =
      sight &&
      !sight.shell &&
      crew.ledger.get("SELECT 1 FROM deliveries WHERE worker_id = ? AND entered", worker.id);
    if (sight && hasBegun) {
      if (key && canBeCancelled(sight))
        sight = await pressUntil(crew, sight, [key], (now) => !canBeCancelled(now));
      if (canBeCancelled(sight) || sight.view.background) return false;
    }
    crew.ledger.transaction(() => {
      crew.ledger.run(
        "UPDATE messages SET state = 'dropped' WHERE worker_id = ? AND state = 'queued'",
        worker.id,
      );
      closeAttempt(crew.ledger, latestAttempt(crew.ledger, worker), "abandoned");
    });
    return true;
  });
}
