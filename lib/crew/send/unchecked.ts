import { lastSent } from "../../ledger/deliveries.ts";
import { unspaced } from "../../util/text.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { type Observation, observeUntil, requireObservation } from "../observe/observe.ts";
import { insertText, PASTE_SETTLE_MS, pasteFault, pressEnter, type Submission } from "./keystrokes.ts";
import { blockedFault, notStillFault, obstacle } from "./preflight.ts";

// Typing into a CLI whose composer cannot be recognised: a kind with no profile, or any kind with --unchecked.

/** How long the screen must stand still before the paste. A CLI that has just started may still open a dialog. */
const FIRST_STILL_MS = 1000;
/** The same for later pastes, and between a paste and its Enter. */
const STILL_MS = 300;
const STILL_DEADLINE_MS = 5000;

/** Only the end of a line is looked for, since a narrow composer may scroll its start out of view. */
export const endOfLine = (line: string): string => unspaced(line).slice(-40);

/** How often a text is on these rows, however they wrap it and whatever box is drawn around it. */
export function timesShown(rows: string[], text: string): number {
  return unspaced(rows.join("")).replace(/[│┃▌]/g, "").split(unspaced(text)).length - 1;
}

/** Digits are left out, so that a clock does not count as movement. */
const pictureOf = ({ view }: Observation): string => view.lines.join("\n").replace(/\d+/g, "");

/** Waits until the screen has not changed for `stillMs`, and throws if that screen may not be typed into. */
async function awaitStill(
  crew: Crew,
  from: Observation,
  stillMs: number,
  line: string,
): Promise<Observation> {
  const stoodStill = heldFor(stillMs);
  let picture = pictureOf(from);
  let isStill = false;
  const observed = await observeUntil(crew, from.worker, STILL_DEADLINE_MS, (now) => {
    isStill = stoodStill(pictureOf(now) === picture);
    picture = pictureOf(now);
    return isStill || now.status === "blocked";
  });
  const fault = obstacle(observed, { line, unchecked: true });
  if (fault || !isStill) throw fault ?? notStillFault(observed, "keeps changing its screen");
  return observed;
}

/**
 * The same steps as `submit`. The paste needs a screen that is drawn, still and free of dialogs, and the Enter
 * needs our text on it. There is only one Enter, because unsent text cannot be told from its echo here.
 */
export async function submitUnchecked(
  crew: Crew,
  from: Observation,
  submission: Submission,
): Promise<Observation | undefined> {
  const { delivery, taken, deadlineMs, settleMs = PASTE_SETTLE_MS } = submission;
  const { worker } = from;
  const { line } = delivery;
  const showsText = ({ view }: Observation): boolean =>
    timesShown(view.lines, endOfLine(line)) > delivery.echoes;
  const before = await awaitStill(
    crew,
    from,
    lastSent(crew.ledger, worker) ? STILL_MS : FIRST_STILL_MS,
    line,
  );
  crew.ledger.update("deliveries", delivery, { checked: 0 });
  // A repeat of a killed command finds its text there already.
  if (!showsText(before)) await insertText(crew, before, line);
  const shown = await observeUntil(
    crew,
    worker,
    settleMs,
    (now) => showsText(now) || now.status === "blocked",
  );
  const pasted = await awaitStill(crew, shown, STILL_MS, line);
  // Until a program reads its keys, the terminal echoes them on a row of their own, and keeps them for whatever
  // that program asks first.
  const isOnlyEchoed =
    pasted.view.composer === null &&
    unspaced(pasted.view.lines.join("")).endsWith(endOfLine(line)) &&
    pasted.view.lines.some((row) => row.startsWith(line.slice(0, 20)));
  if (isOnlyEchoed) throw pasteFault(pasted, "is not reading its keyboard yet");
  // The CLI has taken the text and shows it in some other form. It is recorded as in doubt, so that no later
  // command pastes a second copy beside it unless the lead asks for that.
  if (!showsText(pasted) && pictureOf(pasted) !== pictureOf(before)) {
    crew.ledger.update("deliveries", delivery, { entered: 1 });
    return undefined;
  }
  const withheld = await pressEnter(crew, pasted, delivery, showsText);
  if (withheld)
    throw withheld.view.dialog === null
      ? pasteFault(withheld, "never showed the pasted text")
      : blockedFault(withheld);
  return await until(deadlineMs, async () => {
    const now = await requireObservation(crew, worker);
    return taken(now) && now;
  });
}
