import { OUT_OF_VIEW } from "../../agents/composer.ts";
import { excerpt } from "../../agents/rows.ts";
import { type Delivery, latestDelivery, USAGE_KEY } from "../../ledger/deliveries.ts";
import { withLock } from "../../ledger/lock.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";
import { head, unspaced } from "../../util/text.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import {
  dialogText,
  isAtRest,
  type Observation,
  observeSteadily,
  observeUntil,
  requireObservation,
  showsUsage,
} from "../observe/observe.ts";
import { ownPaneFault } from "../observe/panes.ts";

/** The part of an observation that `obstacle` needs. A saved screen can supply it too. */
type ScreenFacts = Pick<Observation, "profile" | "view" | "status"> & {
  worker: Pick<Worker, "name" | "kind"> & Partial<Worker>;
  pane: Pick<Observation["pane"], "pane_id">;
};

export interface TypingOptions {
  /** The text to be sent. A composer that holds exactly this is no obstacle. */
  line?: string;
  /** The text may join a turn that is under way. */
  midTurn?: boolean;
  /** Take the generic path, as for a kind with no profile: see `unchecked.ts`. */
  unchecked?: boolean;
  /** Delete a draft, with the profile's keys. */
  allowRecovery?: boolean;
  /** Decline a dialog, with the CLI's own cancel key. */
  force?: boolean;
}

const LEAST_IN_VIEW = 24;

export function holdsLine({ view }: ScreenFacts, line: string | undefined): boolean {
  if (line === undefined || view.composer === null) return false;
  const [typed, ours] = [unspaced(view.composer), unspaced(line)];
  // In a small pane a long line pushes its own start out of view.
  const isEndOfOurs =
    typed.startsWith(OUT_OF_VIEW) && typed.length > LEAST_IN_VIEW && ours.endsWith(typed.slice(1));
  return typed === ours || isEndOfOurs;
}

export function isUnchecked({ profile, view }: ScreenFacts, intent: TypingOptions): boolean {
  return Boolean(intent.unchecked) || (!profile.checked && view.composer === null);
}

export function blockedFault({ worker, pane, view }: ScreenFacts): Fault {
  return new Fault("agent_blocked", `${worker.name} shows a dialog, so nothing was sent`, {
    next: `Show the dialog to a person, who answers it in pane ${pane.pane_id}; then repeat the command`,
    details: { agent: worker.name, pane_id: pane.pane_id, dialog: dialogText(view) },
  });
}

/** False while the screen is blank, or still ends in the shell's echo of the command that started the agent. */
export function hasDrawn({ view, worker, profile }: ScreenFacts): boolean {
  if (view.composer !== null) return true;
  const [executable = profile.launch.executable, ...args]: string[] = JSON.parse(worker.launch ?? "[]");
  // The terminal wraps the command as it likes, and Herdr quotes it in its own way.
  const bare = (words: string[]): string => words.join("").replace(/[\s'"\\]/g, "");
  const command = bare([executable, ...args]);
  const isEcho =
    bare(view.lines).endsWith(command) &&
    (args.length > 0 || /\S+$/.exec(view.lines.at(-1) ?? "")?.[0] === executable);
  return view.lines.length > 0 && !isEcho;
}

export function notStillFault({ worker, pane, view }: ScreenFacts, problem: string): Fault {
  return new Fault("screen_unrecognised", `${worker.name} ${problem}, so nothing was sent`, {
    next: `Repeat the command once pane ${pane.pane_id} is at its prompt`,
    details: { agent: worker.name, pane_id: pane.pane_id, screen: excerpt(view.lines) },
  });
}

/** Why no key may go to this worker now, if there is a reason. */
export function obstacle(observed: ScreenFacts, intent: TypingOptions): Fault | undefined {
  const { worker, pane, profile, view, status } = observed;
  const where = { agent: worker.name, pane_id: pane.pane_id };
  const unchecked = isUnchecked(observed, intent);
  if (status === "blocked") return blockedFault(observed);
  const mayJoinTurn = intent.midTurn && profile.midTurnKey && !unchecked;
  if (unchecked ? !isAtRest(status) : status === "working" && !mayJoinTurn) {
    return new Fault("agent_busy", `${worker.name} is ${status}, so nothing was sent`, {
      next: "Wait until it is idle, then repeat the command",
      details: where,
    });
  }
  if (unchecked && !hasDrawn(observed)) return notStillFault(observed, "has drawn nothing yet");
  if (view.composer === null && !unchecked) {
    const message = `${worker.name} shows no ${worker.kind} composer, so nothing was sent`;
    return new Fault("screen_unrecognised", message, {
      next: `Have a person bring pane ${pane.pane_id} back to its prompt. If it is there already, its screen has changed: see why with \`${selfLine("capture", pane.pane_id)}\`, then adjust "profiles" in config.json or pass --unchecked`,
      details: { ...where, screen: excerpt(view.lines) },
    });
  }
  if (view.composer && !holdsLine(observed, intent.line)) {
    const message = `${worker.name}'s composer holds unaccounted text, so nothing was sent`;
    return new Fault("composer_occupied", message, {
      next: `Have its author send or delete the text in pane ${pane.pane_id}, then repeat the command`,
      details: { ...where, composer: head(view.composer.replaceAll(OUT_OF_VIEW, "…"), 400) },
    });
  }
  return undefined;
}

/** How long to wait for a new agent's start-up to end. Herdr calls it unknown for 3 s, and a dialog comes sooner. */
const START_UP_MS = 4000;
const REDRAW_MS = 500;
/** How long a CLI may take to act on a key. */
export const KEY_EFFECT_MS = 4000;

/** A paste from a run that was just killed may still be on its way to the screen. */
export const IN_FLIGHT_MS = 1500;

/** Everything that types into a pane runs inside this, so that two commands never interleave their keys. */
export function withPaneLock<T>(worker: Worker, job: () => Promise<T>, patienceMs?: number): Promise<T> {
  return withLock(`terminal ${worker.terminal_id} of ${worker.socket}`, job, patienceMs);
}

/** Presses keys once, and waits for their effect. */
async function pressUntil(
  crew: Crew,
  { worker, pane }: Observation,
  keys: string[],
  done: (now: Observation) => boolean,
): Promise<Observation> {
  await crew.herdr.press(pane.pane_id, keys);
  return await observeUntil(crew, worker, KEY_EFFECT_MS, done);
}

/** Closes a usage screen, but only one that we opened and that is still what the pane shows. */
export async function closeUsageScreen(crew: Crew, observed: Observation): Promise<Observation> {
  const { profile, worker } = observed;
  const opening = latestDelivery(crew.ledger, worker);
  if (opening?.key !== USAGE_KEY || opening.state !== "pending" || !opening.entered) return observed;
  const isClosed = (now: Observation): boolean => now.view.composer !== null && now.view.dialog === null;
  const isOurs = !isClosed(observed) && showsUsage(observed);
  const after = isOurs
    ? await pressUntil(crew, observed, profile.usage?.closeKeys ?? [], isClosed)
    : observed;
  if (isClosed(after)) crew.ledger.update("deliveries", opening, { state: "confirmed" });
  return after;
}

/** How long to keep looking before this screen is accepted or refused. It may be starting up, or half redrawn. */
function patienceFor(crew: Crew, observed: Observation, intent: TypingOptions): number {
  const { worker, view, pane, status } = observed;
  if (status === "blocked" || view.started || view.working) return 0;
  // After a restart, Herdr calls a resumed agent idle before it has drawn anything.
  if (pane.agent_status === "unknown" || !hasDrawn(observed)) return START_UP_MS;
  if (view.composer === null) return isUnchecked(observed, intent) ? 0 : REDRAW_MS;
  // An agent that has never been sent anything may be showing a composer that a trust dialog is about to replace.
  return latestDelivery(crew.ledger, worker)?.entered ? 0 : START_UP_MS;
}

/**
 * A command that was just killed may have sent keys that have yet to reach the screen. If `delivery` is that
 * recent and still pending, this waits until `hasShown`, or until they can no longer be on their way.
 */
export async function awaitKeysInFlight(
  crew: Crew,
  from: Observation,
  delivery: Delivery,
  hasShown: (now: Observation) => boolean,
): Promise<Observation> {
  const leftMs = delivery.at + IN_FLIGHT_MS - Date.now();
  if (delivery.state !== "pending" || leftMs <= 0 || hasShown(from)) return from;
  return await observeUntil(crew, from.worker, leftMs, hasShown);
}

async function clearTheWay(crew: Crew, seen: Observation, options: TypingOptions): Promise<Observation> {
  // Until a killed command's paste has shown, the composer only looks empty.
  const last = latestDelivery(crew.ledger, seen.worker);
  let observed =
    last && !last.entered
      ? await awaitKeysInFlight(crew, seen, last, ({ view }) => view.composer !== "")
      : seen;
  observed = await closeUsageScreen(crew, observed);
  const { cancelKey, clearComposerKeys } = observed.profile;
  if (options.force && !observed.shell && observed.view.dialog !== null && cancelKey) {
    observed = await pressUntil(crew, observed, [cancelKey], (now) => !obstacle(now, options));
  }
  // A slash command that a killed command of ours left in the composer is not a person's draft, so we may delete it.

  const isLeftOver =
    last?.state !== "confirmed" && last?.line.startsWith("/") && holdsLine(observed, last.line);
  if (obstacle(observed, options)?.code !== "composer_occupied") return observed;
  const keys = isLeftOver
    ? Array.from(last?.line ?? "", () => "backspace")
    : options.allowRecovery && clearComposerKeys;
  return keys ? await pressUntil(crew, observed, keys, (now) => now.view.composer === "") : observed;
}

async function refuseOwnPane(crew: Crew, worker: Worker): Promise<void> {
  const own = crew.caller && (await crew.herdr.findPane(crew.caller));
  if (own && own.terminal_id === worker.terminal_id) {
    throw ownPaneFault(worker.name, "Name another worker");
  }
}

/** The check before any typing. Gives an observation that may be typed into, or throws the reason why not. */
export async function readyToType(crew: Crew, worker: Worker, options: TypingOptions): Promise<Observation> {
  const lookNow = options.midTurn ? requireObservation : observeSteadily;
  let [observed] = await Promise.all([lookNow(crew, worker), refuseOwnPane(crew, worker)]);
  const began = performance.now();
  const isJudgeable = (): boolean => performance.now() - began >= patienceFor(crew, observed, options);
  if (!isJudgeable()) {
    await until(START_UP_MS, async () => {
      observed = await lookNow(crew, worker);
      return isJudgeable();
    });
  }
  observed = await clearTheWay(crew, observed, options);
  const fault = obstacle(observed, options);
  if (fault) throw fault;
  return observed;
}
