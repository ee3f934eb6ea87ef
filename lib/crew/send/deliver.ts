import type { View } from "../../agents/view.ts";
import { refusalOf } from "../../herdr/request.ts";
import { type Delivery, deliveryByKey } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { unspaced } from "../../util/text.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { type Observation, observe, requireObservation, rereadScreen } from "../observe/observe.ts";
import { type Submission, submit } from "./keystrokes.ts";
import { holdsLine, IN_FLIGHT_MS, isUnchecked, readyToType, type TypingOptions } from "./preflight.ts";

export interface SendRequest extends TypingOptions {
  /** One safe line: see `briefs/pointer.ts`. */
  line: string;
  /** Repeats share it, and are delivered once between them. */
  key: string;
  /** Send again although an earlier try may have arrived. */
  resend?: boolean;
  /** Other proof of arrival, such as the report. */
  arrived?(): boolean;
  settleMs?: number;
  deadlineMs?: number;
}

const CONFIRM_MS = 8000;
/** An empty composer alone proves nothing until it has lasted: for one frame it can be a redraw. */
const STAYS_EMPTY_MS = 600;

function echoesOf(view: View, line: string): number {
  return unspaced(view.transcript.join("")).split(unspaced(line)).length - 1;
}

function showsEcho({ view }: Observation, delivery: Delivery): boolean {
  // With neither a composer nor a dialog the frame may be torn, and the "echo" our unsent text.
  const isWhole = view.composer === "" || (view.composer === null && view.dialog !== null);
  return isWhole && echoesOf(view, delivery.line) > delivery.echoes;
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

/** Herdr pastes and presses Enter itself, and only a change of status can confirm it. */
export async function promptUnchecked(crew: Crew, observed: Observation, delivery: Delivery): Promise<void> {
  crew.ledger.update("deliveries", delivery, { entered: 1, checked: 0 });
  try {
    await crew.herdr.prompt(observed.pane.pane_id, delivery.line);
  } catch (error) {
    if (refusalOf(error)) crew.ledger.update("deliveries", delivery, { entered: 0 });
    throw error;
  }
}

async function send(
  crew: Crew,
  observed: Observation,
  delivery: Delivery,
  request: SendRequest,
): Promise<boolean> {
  const { settleMs, deadlineMs = CONFIRM_MS, arrived } = request;
  if (isUnchecked(observed, request)) {
    await promptUnchecked(crew, observed, delivery);
    const began = async (): Promise<boolean> =>
      /working|blocked/.test((await observe(crew, observed.worker))?.status ?? "");
    return Boolean(await until(deadlineMs, () => arrived?.() || began()));
  }
  const onScreen = proofOfTaking(observed, delivery);
  const taken = (now: Observation): boolean => onScreen(now) || Boolean(arrived?.());
  return Boolean(await submit(crew, observed, { delivery, taken, deadlineMs, settleMs }));
}

/** Gives the state of an earlier try, or undefined when it is safe to go on with it. */
async function settleEarlier(
  crew: Crew,
  worker: Worker,
  earlier: Delivery,
  request: SendRequest,
): Promise<Delivery["state"] | undefined> {
  if (earlier.state === "confirmed" || request.arrived?.()) return "confirmed";
  let observed = await requireObservation(crew, worker);
  const isPlain = (): boolean => holdsLine(observed, earlier.line) || showsEcho(observed, earlier);
  if (!isPlain() && earlier.state === "pending") {
    await until(earlier.at + IN_FLIGHT_MS - Date.now(), async () => {
      observed = await rereadScreen(crew, observed);
      return isPlain();
    });
  }
  if (showsEcho(observed, earlier)) return "confirmed";
  return earlier.entered && !holdsLine(observed, earlier.line) ? "unconfirmed" : undefined;
}

/**
 * Types one line into a worker, at most once. The caller holds the keyboard. Throws only while the line
 * is provably unsent.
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
  // The killed run's Enter has taken effect since the last look, so there is nothing left to paste.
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
      echoes: echoesOf(observed.view, line),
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

/** Runs one of a profile's own commands. The delivery stays pending until the caller has seen it through. */
export async function runSlash(
  crew: Crew,
  observed: Observation,
  slash: Slash,
): Promise<[Delivery, Observation | undefined]> {
  const { key, line, taken, deadlineMs } = slash;
  const fields = { worker_id: observed.worker.id, key, line, state: "pending", at: Date.now() } as const;
  const delivery = crew.ledger.insert<Delivery>("deliveries", fields);
  if (!isUnchecked(observed, slash)) return [delivery, await submit(crew, observed, { ...slash, delivery })];
  await promptUnchecked(crew, observed, delivery);
  const proof = await until(deadlineMs, async () => {
    const now = await requireObservation(crew, observed.worker);
    return taken(now) && now;
  });
  return [delivery, proof];
}
