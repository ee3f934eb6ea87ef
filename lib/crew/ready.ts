import { until } from "../cli/until.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import { withLock } from "../ledger/lock.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { requireSight, type Sight, showsUsage, steadySight } from "./look.ts";
import { holdsLine, type Intent, isUnchecked, obstacle } from "./obstacle.ts";
import { ownPaneFault } from "./survey.ts";

export interface Approach extends Intent {
  /** Delete a draft, with the profile's keys. */
  allowRecovery?: boolean;
  /** Decline a dialog, with the CLI's own cancel key. */
  force?: boolean;
}

/** Herdr calls a new agent unknown for 3 s, and a start-up dialog comes well within that. */
const START_UP_MS = 4000;
const REDRAW_MS = 500;
const KEY_EFFECT_MS = 3000;

/** A paste from a run that was just killed may still be on its way to the screen. */
export const IN_FLIGHT_MS = 1500;
export const USAGE_KEY = "usage";

function paneLock(worker: Worker): string {
  return `terminal ${worker.terminal_id} of ${worker.socket}`;
}

/** Everything that types runs inside this. */
export function withKeyboard<T>(worker: Worker, job: () => Promise<T>): Promise<T> {
  return withLock(paneLock(worker), job);
}

/** Presses keys once, and waits for their effect. */
async function pressUntil(
  crew: Crew,
  sight: Sight,
  keys: string[],
  done: (now: Sight) => boolean,
): Promise<Sight> {
  let latest = sight;
  await crew.herdr.press(sight.pane.pane_id, keys);
  await until(KEY_EFFECT_MS, async () => {
    latest = await requireSight(crew, sight.worker);
    return done(latest);
  });
  return latest;
}

/** Closes a usage screen, but only one that we opened and that is still what the pane shows. */
export async function closeUsageScreen(crew: Crew, sight: Sight): Promise<Sight> {
  const { profile, worker } = sight;
  const opening = latestDelivery(crew.ledger, worker);
  if (opening?.key !== USAGE_KEY || opening.state !== "pending" || !opening.entered) return sight;
  const isClosed = (now: Sight): boolean => now.view.composer !== null && now.view.dialog === null;
  const isOurs = !isClosed(sight) && showsUsage(sight);
  const after = isOurs ? await pressUntil(crew, sight, profile.usage?.closeKeys ?? [], isClosed) : sight;
  if (isClosed(after)) crew.ledger.update("deliveries", opening, { state: "confirmed" });
  return after;
}

/** How long this screen deserves before it is judged: a starting agent's may be provisional, any may be mid-redraw. */
function patienceFor(crew: Crew, sight: Sight, intent: Intent): number {
  const { worker, view, pane, status } = sight;
  if (status === "blocked" || view.started || view.working) return 0;
  // Herdr calls an agent that it has resumed idle before that has drawn anything.
  if (pane.agent_status === "unknown" || view.lines.length === 0) return START_UP_MS;
  if (view.composer === null) return isUnchecked(sight, intent) ? 0 : REDRAW_MS;
  // Herdr calls a slow starter idle while its composer is still provisional.
  return latestDelivery(crew.ledger, worker)?.entered ? 0 : START_UP_MS;
}

/** Until a killed run's paste has shown, the composer only looks empty. */
async function awaitStrayPaste(crew: Crew, seen: Sight): Promise<Sight> {
  const last = latestDelivery(crew.ledger, seen.worker);
  if (
    last?.state !== "pending" ||
    last.entered ||
    last.at + IN_FLIGHT_MS < Date.now() ||
    seen.view.composer !== ""
  )
    return seen;
  let sight = seen;
  await until(last.at + IN_FLIGHT_MS - Date.now(), async () => {
    sight = await requireSight(crew, seen.worker);
    return holdsLine(sight, last.line);
  });
  return sight;
}

async function clearTheWay(crew: Crew, seen: Sight, approach: Approach): Promise<Sight> {
  let sight = await closeUsageScreen(crew, await awaitStrayPaste(crew, seen));
  const { cancelKey, recoverKeys } = sight.profile;
  if (approach.force && !sight.shell && sight.view.dialog !== null && cancelKey) {
    sight = await pressUntil(crew, sight, [cancelKey], (now) => !obstacle(now, approach));
  }
  // A command of ours that a killed run left in the composer is nobody's draft.
  const left = latestDelivery(crew.ledger, sight.worker);
  const isLeftOver = left?.state !== "confirmed" && left?.line.startsWith("/") && holdsLine(sight, left.line);
  if (obstacle(sight, approach)?.code !== "composer_occupied") return sight;
  const keys = isLeftOver
    ? Array.from(left?.line ?? "", () => "backspace")
    : approach.allowRecovery && recoverKeys;
  return keys ? await pressUntil(crew, sight, keys, (now) => now.view.composer === "") : sight;
}

async function refuseOwnPane(crew: Crew, worker: Worker): Promise<void> {
  const own = crew.caller && (await crew.herdr.findPane(crew.caller));
  if (own && own.terminal_id === worker.terminal_id) {
    throw ownPaneFault(worker.name, "Name another worker");
  }
}

/** The look before any typing. Gives a sight that may be typed into, or throws the reason why not. */
export async function readyToType(crew: Crew, worker: Worker, approach: Approach): Promise<Sight> {
  const lookNow = approach.midTurn ? requireSight : steadySight;
  let [sight] = await Promise.all([lookNow(crew, worker), refuseOwnPane(crew, worker)]);
  const began = performance.now();
  const isJudgeable = (): boolean => performance.now() - began >= patienceFor(crew, sight, approach);
  if (!isJudgeable()) {
    await until(START_UP_MS, async () => {
      sight = await lookNow(crew, worker);
      return isJudgeable();
    });
  }
  sight = await clearTheWay(crew, sight, approach);
  const fault = obstacle(sight, approach);
  if (fault) throw fault;
  return sight;
}
