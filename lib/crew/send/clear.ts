import { excerpt } from "../../agents/rows.ts";
import { CLEAR_KEY, lastSent } from "../../ledger/deliveries.ts";
import { Fault } from "../../util/fault.ts";
import { heldFor } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { isAtRest, type Observation } from "../observe/observe.ts";
import { countTokens } from "../observe/tokens.ts";
import { runSlash } from "./deliver.ts";
import { isUnchecked } from "./preflight.ts";

export interface ClearOptions {
  deadlineMs: number;
  settleMs?: number;
  unchecked?: boolean;
}

/** When the screen cannot show that a clear has happened, we wait this long for it before going on. */
const INVISIBLE_MS = 2500;
/** With no composer to read, a clear counts as done once the screen has changed and then stood still this long. */
const UNCHECKED_STILL_MS = 1000;

function proofOfClear(
  before: Observation,
  command: string,
  options: ClearOptions,
  isInvisible: boolean,
): (now: Observation) => boolean {
  if (!isUnchecked(before, options)) {
    const lasted = heldFor(isInvisible ? INVISIBLE_MS : 0);
    const wasStarted = before.view.started;
    // A user can hide the banner that shows the end of start-up, and then only time shows it.
    const outlastedStartUp = heldFor(INVISIBLE_MS);
    return ({ view }) => {
      const isEmpty = view.fresh && view.composer === "" && view.dialog === null;
      const hasRestarted = outlastedStartUp(isEmpty) || view.started || !wasStarted;
      return lasted(isEmpty && hasRestarted);
    };
  }
  const still = heldFor(UNCHECKED_STILL_MS);
  const count = ({ view }: Observation): number => view.lines.filter((line) => line.includes(command)).length;
  let previous = before;
  let redrawn = false;
  return (now) => {
    const moved = !Bun.deepEquals(now.view.lines, previous.view.lines);
    previous = now;
    redrawn ||= moved;
    return still(redrawn && !moved && isAtRest(now.status) && count(now) <= count(before));
  };
}

/** Clears the worker's context. `observed` must come from `readyToType`, and the result may be typed into too. */
export async function clearContext(
  crew: Crew,
  observed: Observation,
  options: ClearOptions,
): Promise<Observation> {
  const { worker, profile, view, pane } = observed;
  const byHand = `Clear pane ${pane.pane_id} by hand, then repeat the command for this worker with --no-clear`;
  const last = lastSent(crew.ledger, worker);
  const isUntouched = !last || (last.key === CLEAR_KEY && last.state === "confirmed");
  if (view.fresh && view.composer === "" && isUntouched) return observed;
  // The screen may already be fresh, or a killed command may have sent a clear that is about to take effect. Either
  // way, a fresh screen does not prove that our own clear has happened.
  const isInvisible = view.fresh || (last?.key === CLEAR_KEY && !isUntouched);
  const line = profile.clearCommand;
  if (!line) {
    const message = `No clear command is known for ${worker.kind}, so ${worker.name} was sent nothing`;
    throw new Fault("no_clear_command", message, {
      next: `Set profiles.${worker.kind}.clear_command in config.json. Or: ${byHand}`,
    });
  }
  await countTokens(crew, observed, true);
  let latest = observed;
  const isClear = proofOfClear(observed, line, options, isInvisible);
  const taken = (now: Observation): boolean => {
    latest = now;
    return isClear(now);
  };
  const [delivery, cleared] = await runSlash(crew, observed, { ...options, key: CLEAR_KEY, line, taken });
  crew.ledger.update("deliveries", delivery, { state: cleared ? "confirmed" : "unconfirmed" });
  if (cleared) {
    const cleared_session = pane.agent_session?.value;
    crew.ledger.update("workers", worker, { session: null, cleared_session });
    return cleared;
  }
  const message = `${worker.name} was sent ${line}, but the screen did not change to a new session, so no brief was sent`;
  throw new Fault("clear_unconfirmed", message, {
    next: byHand,
    details: { screen: excerpt(latest.view.lines, 12) },
  });
}
