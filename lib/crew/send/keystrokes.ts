import { submitKeysOf } from "../../agents/key-bindings.ts";
import { excerpt } from "../../agents/rows.ts";
import type { Delivery } from "../../ledger/deliveries.ts";
import { Fault } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { type Observation, requireObservation, rereadScreen } from "../observe/observe.ts";
import { blockedFault, holdsLine, obstacle } from "./preflight.ts";

export interface Submission {
  delivery: Delivery;
  /** Whether this screen proves that the text was taken. */
  taken(now: Observation): boolean;
  /** How long that proof may take. */
  deadlineMs: number;
  /** How long a paste may take to show, before it counts as dropped. */
  settleMs?: number;
}

const MAX_ENTERS = 3;
/** Multiples of the wait for each try. They grow because a slow agent that shows two pastes cannot be briefed. */
const PASTE_PATIENCE = [1, 2, 3, 4];
export const PASTE_SETTLE_MS = 2000;
const ENTER_SETTLE_MS = 700;

export async function insertText(
  { herdr }: Crew,
  { pane, profile }: Observation,
  line: string,
): Promise<void> {
  if (line.startsWith("/") && profile.typesCommands) return await herdr.type(pane.pane_id, line);
  const pieces = line.match(new RegExp(`.{1,${profile.maxPasteLength ?? ""}}`, "gsu")) ?? [];
  for (const piece of pieces) await herdr.paste(pane.pane_id, piece);
}

export function pasteFault({ worker, view }: Observation, problem: string): Fault {
  return new Fault("paste_dropped", `${worker.name} ${problem}, so no Enter was sent`, {
    next: "Repeat the command once the worker takes input",
    details: { screen: excerpt(view.lines) },
  });
}

async function paste(
  crew: Crew,
  from: Observation,
  { delivery, settleMs = PASTE_SETTLE_MS }: Submission,
): Promise<Observation> {
  const { line } = delivery;
  let observed = from;
  for (const patience of PASTE_PATIENCE) {
    await insertText(crew, observed, line);
    await until(settleMs * patience, async () => {
      observed = await rereadScreen(crew, observed);
      return holdsLine(observed, line) || observed.view.dialog !== null;
    });
    if (holdsLine(observed, line)) return observed;
    observed = await requireObservation(crew, observed.worker);
    const fault = obstacle(observed, { line, midTurn: true });
    if (fault) throw fault;
    if (holdsLine(observed, line)) return observed;
  }
  throw pasteFault(observed, "never showed the pasted text");
}

/**
 * Presses Enter if a last read shows no dialog and `showsText`. The key is the very next call after that read.
 * Gives that read if the key was withheld.
 */
export async function pressEnter(
  crew: Crew,
  from: Observation,
  delivery: Delivery,
  showsText = (now: Observation): boolean => holdsLine(now, delivery.line),
): Promise<Observation | undefined> {
  const alive = await requireObservation(crew, from.worker);
  const { pgid, cwd } = alive.worker;
  const submitKeys = submitKeysOf(alive.profile, delivery.line, pgid ? [pgid] : [], cwd ?? "");
  const { entered } = delivery;
  // Stored before the last read and undone if the key is withheld, so that no disk write delays the key after it.
  crew.ledger.update("deliveries", delivery, { entered: 1 });
  const observed = await rereadScreen(crew, alive).catch((error) => {
    crew.ledger.update("deliveries", delivery, { entered });
    throw error;
  });
  if (observed.view.dialog === null && showsText(observed)) {
    // Herdr says working for a moment after a turn, when the mid-turn key sends nothing. So a retry goes by the screen.
    const isMidTurn = observed.status === "working" && (observed.view.working || !entered);
    const key = (isMidTurn && !delivery.line.startsWith("/") && observed.profile.midTurnKey) || "enter";
    await crew.herdr.press(observed.pane.pane_id, key === "enter" ? submitKeys : [key]);
    return undefined;
  }
  crew.ledger.update("deliveries", delivery, { entered });
  return observed;
}

/**
 * Look, paste, look, Enter. `from` has passed `readyToType`. Gives the screen that proved the text taken,
 * or undefined when an Enter went out and nothing proved it. Throws only while no Enter has gone out.
 */
export async function submit(
  crew: Crew,
  from: Observation,
  submission: Submission,
): Promise<Observation | undefined> {
  const { delivery, taken, deadlineMs } = submission;
  let observed = holdsLine(from, delivery.line) ? from : await paste(crew, from, submission);
  if (observed.profile.enterGapMs) await Bun.sleep(observed.profile.enterGapMs);
  let enters = 0;
  let enteredAt = 0;
  let firstAt = 0;
  let takenAt: number | undefined;
  const proof = await until(deadlineMs, async () => {
    // A CLI that is running a tool, or reloading after a clear, can ignore the key. The last one is kept for after that.
    const isBusy = observed.view.working || (from.view.started && !observed.view.started);
    const isDue =
      enters < MAX_ENTERS - Number(isBusy) && performance.now() - enteredAt >= ENTER_SETTLE_MS * enters;
    if (isDue && (enters === 0 || (holdsLine(observed, delivery.line) && observed.view.dialog === null))) {
      const withheld = await pressEnter(crew, observed, delivery);
      if (withheld?.view.dialog != null && !delivery.entered) throw blockedFault(withheld);
      observed = withheld ?? observed;
      if (withheld && !delivery.entered) return false;
      enters += 1;
      enteredAt = performance.now();
      firstAt ||= enteredAt;
    }
    observed = await rereadScreen(crew, observed);
    if (!taken(observed)) return false;
    takenAt ??= performance.now();
    // If a slow slash command got several Enters, each may have run it. So wait until the last run must be over too.
    const echoMs = enters > 1 && delivery.line.startsWith("/") ? enteredAt - firstAt + ENTER_SETTLE_MS : 0;
    return performance.now() - takenAt >= echoMs && observed;
  });
  if (delivery.entered) return proof;
  throw (
    obstacle(observed, { line: delivery.line, midTurn: true }) ??
    pasteFault(observed, "lost the pasted text from its composer")
  );
}
