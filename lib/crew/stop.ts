import { continuesByItself } from "../agents/continuation.ts";
import { excerpt } from "../agents/rows.ts";
import { Fault } from "../cli/fault.ts";
import { heldFor, until } from "../cli/until.ts";
import { dropQueued } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { look, type Sight, steadySight } from "./look.ts";
import { withKeyboard } from "./ready.ts";

/** A menu, then a turn, then a message that was queued behind it. */
const MAX_CANCELS = 3;
const KEY_EFFECT_MS = 4000;
/** A screen at rest proves nothing until it has lasted: a queued message starts a turn of its own. */
const STAYS_STILL_MS = 600;

/** Why the worker may yet write, and whether the CLI's cancel key is the way to end that. */
interface Threat {
  reason: string;
  cancels: boolean;
}

function threatIn({ view, status }: Sight): Threat | undefined {
  if (view.dialog !== null) return { reason: "it shows a dialog", cancels: true };
  if (view.working) return { reason: "it is still working", cancels: true };
  if (view.composer === null) return { reason: "its screen cannot be read", cancels: false };
  if (continuesByItself(view)) return { reason: "it will continue by itself at the reset", cancels: true };
  if (view.background) return { reason: "a command that it started is still running", cancels: false };
  return status === "working" ? { reason: "it is still working", cancels: true } : undefined;
}

/** Undefined when no agent runs. */
async function lookSteadily(crew: Crew, worker: Worker): Promise<Sight | undefined> {
  const sight = await look(crew, worker);
  if (sight?.shell) return undefined;
  return sight?.status === "working" && !sight.view.working ? await steadySight(crew, worker) : sight;
}

function unstoppedFault({ worker, pane, view }: Sight, { reason }: Threat): Fault {
  return new Fault("stop_unconfirmed", `${worker.name} could still write to its worktree: ${reason}`, {
    next: `Have a person quit the agent in pane ${pane.pane_id}, then repeat the command`,
    details: { agent: worker.name, pane_id: pane.pane_id, screen: excerpt(view.lines, 12) },
  });
}

/** Watches until the worker has been harmless for a while, or gives the threat that outlasts `patienceMs`. */
async function lastingThreat(
  crew: Crew,
  worker: Worker,
  patienceMs: number,
): Promise<[Sight, Threat] | undefined> {
  const stayedStill = heldFor(STAYS_STILL_MS);
  const began = performance.now();
  const verdict = await until(Number.POSITIVE_INFINITY, async () => {
    const sight = await lookSteadily(crew, worker);
    const threat = sight && threatIn(sight);
    if (!sight || stayedStill(!threat)) return "harmless";
    const isOverdue = performance.now() - began >= (threat?.cancels ? patienceMs : KEY_EFFECT_MS);
    return threat && isOverdue && ([sight, threat] satisfies [Sight, Threat]);
  });
  return verdict === "harmless" ? undefined : verdict;
}

/**
 * Stops a worker whose seat is handed on, and drops what was queued for it. It returns only once the worker
 * is gone, or its screen shows that it does nothing and will start nothing by itself. Safe to repeat.
 */
export function stopWorker(crew: Crew, worker: Worker): Promise<void> {
  const { ledger, herdr } = crew;
  return withKeyboard(worker, async () => {
    dropQueued(ledger, worker);
    for (let cancels = 0; ; cancels++) {
      const found = await lastingThreat(crew, worker, cancels === 0 ? 0 : KEY_EFFECT_MS);
      if (!found) return;
      const [sight, threat] = found;
      const key = threat.cancels && sight.pane.pane_id !== crew.caller && sight.profile.cancelKey;
      if (!key || cancels === MAX_CANCELS) throw unstoppedFault(sight, threat);
      await herdr.press(sight.pane.pane_id, [key]);
    }
  });
}
