import { excerpt } from "../agents/rows.ts";
import { Fault } from "../cli/fault.ts";
import { until } from "../cli/until.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import type { Crew } from "./crew.ts";
import { glance, requireSight, type Sight } from "./look.ts";
import { blockedFault, holdsLine, obstacle } from "./obstacle.ts";

export interface Submission {
  delivery: Delivery;
  /** Whether this screen proves that the text was taken. */
  taken(now: Sight): boolean;
  /** How long that proof may take. */
  deadlineMs: number;
  /** How long a paste may take to show, before it counts as dropped. */
  settleMs?: number;
}

const MAX_ENTERS = 3;
/** Each paste gets longer than the last, since a slow agent that shows two has to be refused. */
const PASTE_PATIENCE = [1, 2, 3, 4];
const PASTE_SETTLE_MS = 2000;
const ENTER_SETTLE_MS = 700;

async function paste(
  crew: Crew,
  from: Sight,
  { delivery, settleMs = PASTE_SETTLE_MS }: Submission,
): Promise<Sight> {
  const { line } = delivery;
  let sight = from;
  for (const patience of PASTE_PATIENCE) {
    const isTyped = line.startsWith("/") && sight.profile.typesCommands;
    await (isTyped ? crew.herdr.type(sight.pane.pane_id, line) : crew.herdr.paste(sight.pane.pane_id, line));
    await until(settleMs * patience, async () => {
      sight = await glance(crew, sight);
      return holdsLine(sight, line) || sight.view.dialog !== null;
    });
    if (holdsLine(sight, line)) return sight;
    sight = await requireSight(crew, sight.worker);
    const fault = obstacle(sight, { line, midTurn: true });
    if (fault) throw fault;
    if (holdsLine(sight, line)) return sight;
  }
  throw new Fault(
    "paste_dropped",
    `${sight.worker.name} never showed the pasted text, so no Enter was sent`,
    {
      next: "Repeat the command once the worker takes input",
      details: { screen: excerpt(sight.view.lines) },
    },
  );
}

/** The Enter is the very next call after the read that allows it. */
async function enter(crew: Crew, from: Sight, delivery: Delivery): Promise<Sight | undefined> {
  const alive = await requireSight(crew, from.worker);
  const { entered } = delivery;
  // Stored before the read, so that no write to disk widens the gap between the read and the key.
  crew.ledger.update("deliveries", delivery, { entered: 1 });
  const sight = await glance(crew, alive).catch((error) => {
    crew.ledger.update("deliveries", delivery, { entered });
    throw error;
  });
  if (sight.view.dialog === null && holdsLine(sight, delivery.line)) {
    const key =
      (sight.status === "working" && !delivery.line.startsWith("/") && sight.profile.midTurnKey) || "enter";
    await crew.herdr.press(sight.pane.pane_id, [key]);
    return undefined;
  }
  crew.ledger.update("deliveries", delivery, { entered });
  return sight;
}

/**
 * Look, paste, look, Enter. `from` has passed `readyToType`. Gives the screen that proved the text taken,
 * or undefined when an Enter went out and nothing proved it. Throws only while no Enter has gone out.
 */
export async function submit(crew: Crew, from: Sight, submission: Submission): Promise<Sight | undefined> {
  const { delivery, taken, deadlineMs } = submission;
  let sight = holdsLine(from, delivery.line) ? from : await paste(crew, from, submission);
  if (sight.profile.enterGapMs) await Bun.sleep(sight.profile.enterGapMs);
  let enters = 0;
  let enteredAt = 0;
  let firstAt = 0;
  let takenAt: number | undefined;
  const proof = await until(deadlineMs, async () => {
    const isDue = enters < MAX_ENTERS && performance.now() - enteredAt >= ENTER_SETTLE_MS * enters;
    if (isDue && (enters === 0 || (holdsLine(sight, delivery.line) && sight.view.dialog === null))) {
      const withheld = await enter(crew, sight, delivery);
      if (withheld?.view.dialog != null && !delivery.entered) throw blockedFault(withheld);
      sight = withheld ?? sight;
      if (withheld && !delivery.entered) return false;
      enters += 1;
      enteredAt = performance.now();
      firstAt ||= enteredAt;
    }
    sight = await glance(crew, sight);
    if (!taken(sight)) return false;
    takenAt ??= performance.now();
    // A slow command stays in the composer, so each Enter may have run it. The last of those must be over too.
    const echoMs = enters > 1 && delivery.line.startsWith("/") ? enteredAt - firstAt + ENTER_SETTLE_MS : 0;
    return performance.now() - takenAt >= echoMs && sight;
  });
  if (delivery.entered) return proof;
  const lost = new Fault(
    "paste_dropped",
    `The pasted text left ${sight.worker.name}'s composer before any Enter`,
    {
      next: "Repeat the command",
    },
  );
  throw obstacle(sight, { line: delivery.line, midTurn: true }) ?? lost;
}
