import { excerpt } from "../agents/rows.ts";
import { Fault } from "../cli/fault.ts";
import { unspaced } from "../cli/text.ts";
import { heldFor, until } from "../cli/until.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { type Delivery, deliveryByKey } from "../ledger/deliveries.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { look, type Sight, steadySight } from "./look.ts";
import { withKeyboard } from "./ready.ts";

/** A menu, then a turn, then a message that was queued behind it. */
const MAX_CANCELS = 3;
const KEY_EFFECT_MS = 4000;
/** A screen at rest proves nothing until it has lasted: a queued message starts a turn of its own. */
const STAYS_STILL_MS = 600;

const WILL_CONTINUE = /continuingautomatically/i;
const WAS_SET_TO_CONTINUE = /settocontinueautomatically/i;

/** Why the worker may yet write, and whether the CLI's cancel key is the way to end that. */
interface Threat {
  reason: string;
  cancels: boolean;
}

function threatIn({ view, status }: Sight, wasCancelled: boolean): Threat | undefined {
  const footer = unspaced(view.lines.slice(view.transcript.length).join(""));
  const lastRows = unspaced(view.transcript.filter(Boolean).slice(-3).join(""));
  if (view.dialog !== null) return { reason: "it shows a dialog", cancels: true };
  if (view.working) return { reason: "it is still working", cancels: true };
  if (view.composer === null) return { reason: "its screen cannot be read", cancels: false };
  if (WILL_CONTINUE.test(footer)) return { reason: "it will continue by itself at the reset", cancels: true };
  if (view.limit && WAS_SET_TO_CONTINUE.test(lastRows) && !wasCancelled)
    return {
      reason: "it was set to continue at the reset, and offers no key that cancels that",
      cancels: false,
    };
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
  key: string,
  patienceMs: number,
): Promise<[Sight, Threat] | undefined> {
  const wasCancelled = Boolean(deliveryByKey(crew.ledger, worker, key));
  const stayedStill = heldFor(STAYS_STILL_MS);
  const began = performance.now();
  const verdict = await until(Number.POSITIVE_INFINITY, async () => {
    const sight = await lookSteadily(crew, worker);
    const threat = sight && threatIn(sight, wasCancelled);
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
    ledger.run("UPDATE messages SET state = 'dropped' WHERE worker_id = ? AND state = 'queued'", worker.id);
    const key = `stop:${latestAttempt(ledger, worker)?.id}`;
    for (let cancels = 0; ; cancels++) {
      const found = await lastingThreat(crew, worker, key, cancels === 0 ? 0 : KEY_EFFECT_MS);
      if (!found) return;
      const [sight, threat] = found;
      const line = threat.cancels && sight.pane.pane_id !== crew.caller && sight.profile.cancelKey;
      if (!line || cancels === MAX_CANCELS) throw unstoppedFault(sight, threat);
      ledger.insert<Delivery>("deliveries", {
        worker_id: worker.id,
        key,
        line,
        state: "confirmed",
        at: Date.now(),
      });
      await herdr.press(sight.pane.pane_id, [line]);
    }
  });
}
