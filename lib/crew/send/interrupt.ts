import { continuesByItself } from "../../agents/continuation.ts";
import { excerpt } from "../../agents/rows.ts";
import { dropQueued } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { type Observation, observe, observeSteadily } from "../observe/observe.ts";
import { whyMayWrite } from "../supervise/outcome.ts";
import { KEY_EFFECT_MS, withPaneLock } from "./preflight.ts";

/** It can take one cancel each for an open menu, the turn, and a queued message that starts the next turn. */
const MAX_CANCELS = 3;
/** How long the worker must stay at rest to count as stopped. A message in its CLI's queue may start a new turn. */
const STAYS_STILL_MS = 600;

/** Why the worker may yet write, and whether the CLI's cancel key is the way to end that. */
interface StopObstacle {
  reason: string;
  cancels: boolean;
}

function stopObstacleIn(observed: Observation): StopObstacle | undefined {
  const { view, status } = observed;
  if (view.composer === null && view.dialog === null && !view.working)
    return { reason: "its screen cannot be read", cancels: false };
  // Herdr's word is enough here: the screen has been seen to move, as it does while a reply streams.
  const reason = whyMayWrite(observed) ?? (status === "working" && "it is still working");
  const isOnlyBackground =
    view.background && view.dialog === null && !view.working && !continuesByItself(view);
  return reason ? { reason, cancels: !isOnlyBackground } : undefined;
}

/** Undefined when no agent runs. */
async function lookSteadily(crew: Crew, worker: Worker): Promise<Observation | undefined> {
  const observed = await observe(crew, worker);
  if (observed?.shell) return undefined;
  return observed?.status === "working" && !observed.view.working
    ? await observeSteadily(crew, worker)
    : observed;
}

function unstoppedFault({ worker, pane, view }: Observation, { reason }: StopObstacle): Fault {
  return new Fault("stop_unconfirmed", `${worker.name} could still write to its worktree: ${reason}`, {
    next: `Have a person quit the agent in pane ${pane.pane_id}, then repeat the command`,
    details: { agent: worker.name, pane_id: pane.pane_id, screen: excerpt(view.lines, 12) },
  });
}

/** Gives undefined once the worker has stayed at rest, or else what still keeps it going after `patienceMs`. */
async function lastingObstacle(
  crew: Crew,
  worker: Worker,
  patienceMs: number,
): Promise<[Observation, StopObstacle] | undefined> {
  const stayedStill = heldFor(STAYS_STILL_MS);
  const began = performance.now();
  const verdict = await until(Number.POSITIVE_INFINITY, async () => {
    const observed = await lookSteadily(crew, worker);
    const blocker = observed && stopObstacleIn(observed);
    if (!observed || stayedStill(!blocker)) return "harmless";
    const isOverdue = performance.now() - began >= (blocker?.cancels ? patienceMs : KEY_EFFECT_MS);
    return blocker && isOverdue && ([observed, blocker] satisfies [Observation, StopObstacle]);
  });
  return verdict === "harmless" ? undefined : verdict;
}

/**
 * Stops a worker whose seat is handed on, and drops what was queued for it. It returns only once the worker
 * is gone, or its screen shows that it does nothing and will start nothing by itself. Safe to repeat.
 */
export function stopWorker(crew: Crew, worker: Worker, { keepsQueue = false } = {}): Promise<void> {
  const { ledger, herdr } = crew;
  return withPaneLock(worker, async () => {
    if (!keepsQueue) dropQueued(ledger, worker);
    for (let cancels = 0; ; cancels++) {
      const found = await lastingObstacle(crew, worker, cancels === 0 ? 0 : KEY_EFFECT_MS);
      if (!found) return;
      const [observed, blocker] = found;
      const key = blocker.cancels && observed.pane.pane_id !== crew.caller && observed.profile.cancelKey;
      if (!key || cancels === MAX_CANCELS) throw unstoppedFault(observed, blocker);
      await herdr.press(
        observed.pane.pane_id,
        (observed.view.working && observed.profile.interruptKeys) || [key],
      );
    }
  });
}
