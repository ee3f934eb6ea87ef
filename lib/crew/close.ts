import type { Pane } from "../herdr/schemas.ts";
import { latestAttempt, release } from "../ledger/attempts.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { isBeingLaunched } from "./launch/reserve.ts";
import { retire } from "./membership.ts";
import { observe, observeSteadily, onlyShell } from "./observe/observe.ts";
import { paneOf } from "./observe/panes.ts";
import { withPaneLock } from "./send/preflight.ts";
import { activityOf } from "./supervise/outcome.ts";

export interface CloseVerdict {
  /** Why the pane stays open, or was not there to close. */
  skip?: string;
  /** It is still ours, for a later clean-up. */
  later?: boolean;
}

/** Whether a person has made the pane their own by giving it another label. */
type Relabelled = (pane: Pane, worker: Worker) => boolean;

/** Whether an owned worker's pane can be closed without disturbing anybody. */
export async function idleVerdict(
  crew: Crew,
  worker: Worker,
  isRelabelled?: Relabelled,
): Promise<CloseVerdict> {
  if (isBeingLaunched(worker)) return { skip: "starting", later: true };
  if (worker.stage === "placing") return {};
  const pane = paneOf(await crew.herdr.session(), worker);
  if (!pane) return { skip: "already_gone" };
  if (isRelabelled?.(pane, worker)) return { skip: "relabelled" };
  if (!(await observe(crew, worker)))
    return onlyShell(await crew.herdr.processes(pane.pane_id)) ? {} : { skip: "in_other_use" };
  const observed = await observeSteadily(crew, worker);
  if (activityOf(observed) === "working") return { skip: "working", later: true };
  // An interrupted CLI may have put our own prompt back in its composer.
  const isDraft = observed.view.composer && latestAttempt(crew.ledger, worker)?.state !== "abandoned";
  return isDraft ? { skip: "draft_in_composer", later: true } : {};
}

/** Checks and closes under the pane's lock, so that no message can start a turn in between. */
export function closeIfIdle(crew: Crew, worker: Worker, isRelabelled?: Relabelled): Promise<CloseVerdict> {
  return withPaneLock(worker, async () => {
    const verdict = await idleVerdict(crew, worker, isRelabelled);
    if (!verdict.skip) await retire(crew, worker);
    else if (!verdict.later) release(crew.ledger, worker);
    return verdict;
  });
}
