import type { JournalReader } from "../../agents/journal/reader.ts";
import { type Delivery, deliveryByKey } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { journalOf } from "../observe/journal.ts";
import { type Observation, requireObservation, rereadScreen } from "../observe/observe.ts";
import { type Submission, submit } from "./keystrokes.ts";
import {
  awaitKeysInFlight,
  holdsLine,
  IN_FLIGHT_MS,
  isUnchecked,
  readyToType,
  type TypingOptions,
} from "./preflight.ts";
import { endOfLine, submitUnchecked, timesShown } from "./unchecked.ts";

export interface SendRequest extends TypingOptions {
  /** One line that is safe to type, as made by `briefs/pointer.ts`. */
  line: string;
  /** Identifies the text. However often a command is repeated with this key, the text is delivered once. */
  key: string;
  /** Send again although an earlier try may have arrived. */
  resend?: boolean;
  /** Other proof of arrival, such as the report. */
  arrived?(): boolean;
  settleMs?: number;
  deadlineMs?: number;
}

const CONFIRM_MS = 8000;
/** How long the composer must stay empty to count as proof. During a redraw it can look empty for one frame. */
const STAYS_EMPTY_MS = 600;

/** How often the line is on screen before it is typed, so that one more can be told from those. */
function echoesBefore(observed: Observation, intent: TypingOptions & { line: string }): number {
  const { view } = observed;
  return timesShown(view.transcript, isUnchecked(observed, intent) ? endOfLine(intent.line) : intent.line);
}

function showsEcho({ view }: Observation, delivery: Delivery): boolean {
  if (!delivery.checked) return false;
  // With neither a composer nor a dialog the frame may be half drawn, and the "echo" our own unsent text.
  const isWhole = view.composer === "" || (view.composer === null && view.dialog !== null);
  return isWhole && timesShown(view.transcript, delivery.line) > delivery.echoes;
}

function proofOfTaking(before: Observation, delivery: Delivery): (now: Observation) => boolean {
  const stayedEmpty = heldFor(STAYS_EMPTY_MS);
  return (now) => {
    const isEmpty = now.view.composer === "";
    const lasted = stayedEmpty(isEmpty);
    const moved = !Bun.deepEquals(now.view.transcript, before.view.transcript);
    return (
      showsEcho(now, delivery) ||
      (isEmpty && now.view.working && before.status !== "working") ||
      (lasted && moved)
    );
  };
}

/** Once the composer no longer holds the line, the CLI's own record of it is a receipt. */
const isLogged = (journal: JournalReader, now: Observation, { line }: Delivery): boolean =>
  !holdsLine(now, line) && journal.read().turn !== undefined;

async function send(
  crew: Crew,
  observed: Observation,
  delivery: Delivery,
  request: SendRequest,
): Promise<boolean> {
  const { settleMs, deadlineMs = CONFIRM_MS, arrived } = request;
  const journal = await journalOf(crew, observed, delivery);
  const unchecked = isUnchecked(observed, request);
  // With no composer to read, only the start of a turn shows on screen that the text was taken.
  const onScreen = unchecked
    ? (now: Observation): boolean => now.status === "working"
    : proofOfTaking(observed, delivery);
  const taken = (now: Observation): boolean =>
    onScreen(now) || Boolean(arrived?.()) || isLogged(journal, now, delivery);
  return Boolean(
    await (unchecked ? submitUnchecked : submit)(crew, observed, { delivery, taken, deadlineMs, settleMs }),
  );
}

/** Decides what became of an earlier try at this text. Undefined means that it was never sent, and can be now. */
async function settleEarlier(
  crew: Crew,
  worker: Worker,
  earlier: Delivery,
  request: SendRequest,
): Promise<Delivery["state"] | undefined> {
  if (earlier.state === "confirmed" || request.arrived?.()) return "confirmed";
  let observed = await requireObservation(crew, worker);
  const isDecided = (now: Observation): boolean => holdsLine(now, earlier.line) || showsEcho(now, earlier);
  observed = await awaitKeysInFlight(crew, observed, earlier, isDecided);
  if (showsEcho(observed, earlier)) return "confirmed";
  if (earlier.entered && isLogged(await journalOf(crew, observed, earlier), observed, earlier))
    return "confirmed";
  return earlier.entered && !holdsLine(observed, earlier.line) ? "unconfirmed" : undefined;
}

/**
 * Types one line into a worker, at most once. The caller must hold the pane's lock. It throws only if the line
 * surely was not sent.
 */
export async function deliver(
  crew: Crew,
  worker: Worker,
  request: SendRequest,
  ready?: Observation,
): Promise<Delivery> {
  const { ledger } = crew;
  const { key, line } = request;
  let earlier = deliveryByKey(ledger, worker, key);
  if (earlier) {
    const state = await settleEarlier(crew, worker, earlier, request);
    ledger.update("deliveries", earlier, { state });
    if (state === "unconfirmed" && request.resend) earlier = undefined;
    else if (state) return earlier;
  }
  const observed = ready ?? (await readyToType(crew, worker, request));
  // A killed command's Enter took effect while we were looking. Its text has gone, and must not be pasted again.
  if (earlier?.entered && !holdsLine(observed, line)) {
    const sent = earlier;
    const showed = await until(
      IN_FLIGHT_MS,
      async () => request.arrived?.() || showsEcho(await rereadScreen(crew, observed), sent),
    );
    ledger.update("deliveries", sent, { state: showed ? "confirmed" : "unconfirmed" });
    return sent;
  }
  const fresh = { state: "pending", at: Date.now() } as const;
  const delivery =
    earlier ??
    ledger.insert<Delivery>("deliveries", {
      worker_id: worker.id,
      key,
      line,
      echoes: echoesBefore(observed, request),
      ...fresh,
    });
  ledger.update("deliveries", delivery, fresh);
  try {
    const confirmed = await send(crew, observed, delivery, request);
    ledger.update("deliveries", delivery, { state: confirmed ? "confirmed" : "unconfirmed" });
  } catch (error) {
    ledger.update("deliveries", delivery, { state: delivery.entered ? "unconfirmed" : "refused" });
    if (!delivery.entered) throw error;
  }
  return delivery;
}

export interface Slash extends Omit<Submission, "delivery"> {
  key: string;
  line: string;
  unchecked?: boolean;
}

/** Types a slash command, such as /clear. Its delivery stays `pending`, and the caller stores how it ended. */
export async function runSlash(
  crew: Crew,
  observed: Observation,
  slash: Slash,
): Promise<[Delivery, Observation | undefined]> {
  const { key, line } = slash;
  const fields = {
    worker_id: observed.worker.id,
    key,
    line,
    echoes: echoesBefore(observed, slash),
    at: Date.now(),
  };
  const delivery = crew.ledger.insert<Delivery>("deliveries", { ...fields, state: "pending" });
  const type = isUnchecked(observed, slash) ? submitUnchecked : submit;
  return [delivery, await type(crew, observed, { ...slash, delivery })];
}
