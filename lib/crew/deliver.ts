import type { View } from "../agents/view.ts";
import { unspaced } from "../cli/text.ts";
import { heldFor, until } from "../cli/until.ts";
import { refusalOf } from "../herdr/request.ts";
import { type Delivery, deliveryByKey } from "../ledger/deliveries.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { glance, look, requireSight, type Sight } from "./look.ts";
import { holdsLine, isUnchecked } from "./obstacle.ts";
import { type Approach, IN_FLIGHT_MS, readyToType } from "./ready.ts";
import { submit } from "./submit.ts";

export interface Parcel extends Approach {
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

function showsEcho({ view }: Sight, delivery: Delivery): boolean {
  // With neither a composer nor a dialog the frame may be torn, and the "echo" our unsent text.
  const isWhole = view.composer === "" || (view.composer === null && view.dialog !== null);
  return isWhole && echoesOf(view, delivery.line) > delivery.echoes;
}

function proofOfTaking(before: Sight, delivery: Delivery): (now: Sight) => boolean {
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
export async function promptUnchecked(crew: Crew, sight: Sight, delivery: Delivery): Promise<void> {
  crew.ledger.update("deliveries", delivery, { entered: 1, checked: 0 });
  try {
    await crew.herdr.prompt(sight.pane.pane_id, delivery.line);
  } catch (error) {
    if (refusalOf(error)) crew.ledger.update("deliveries", delivery, { entered: 0 });
    throw error;
  }
}

async function send(crew: Crew, sight: Sight, delivery: Delivery, parcel: Parcel): Promise<boolean> {
  const { settleMs, deadlineMs = CONFIRM_MS, arrived } = parcel;
  if (isUnchecked(sight, parcel)) {
    await promptUnchecked(crew, sight, delivery);
    const began = async (): Promise<boolean> =>
      /working|blocked/.test((await look(crew, sight.worker))?.status ?? "");
    return Boolean(await until(deadlineMs, () => arrived?.() || began()));
  }
  const onScreen = proofOfTaking(sight, delivery);
  const taken = (now: Sight): boolean => onScreen(now) || Boolean(arrived?.());
  return Boolean(await submit(crew, sight, { delivery, taken, deadlineMs, settleMs }));
}

/** Gives the state of an earlier try, or undefined when it is safe to go on with it. */
async function settleEarlier(
  crew: Crew,
  worker: Worker,
  earlier: Delivery,
  parcel: Parcel,
): Promise<Delivery["state"] | undefined> {
  if (earlier.state === "confirmed" || parcel.arrived?.()) return "confirmed";
  let sight = await requireSight(crew, worker);
  const isPlain = (): boolean => holdsLine(sight, earlier.line) || showsEcho(sight, earlier);
  if (!isPlain() && earlier.state === "pending") {
    await until(earlier.at + IN_FLIGHT_MS - Date.now(), async () => {
      sight = await glance(crew, sight);
      return isPlain();
    });
  }
  if (showsEcho(sight, earlier)) return "confirmed";
  return earlier.entered && !holdsLine(sight, earlier.line) ? "unconfirmed" : undefined;
}

/**
 * Types one line into a worker, at most once. The caller holds the keyboard. Throws only while the line
 * is provably unsent.
 */
export async function deliver(crew: Crew, worker: Worker, parcel: Parcel, ready?: Sight): Promise<Delivery> {
  const { ledger } = crew;
  const { key, line } = parcel;
  let earlier = deliveryByKey(ledger, worker, key);
  if (earlier) {
    const state = await settleEarlier(crew, worker, earlier, parcel);
    ledger.update("deliveries", earlier, { state });
    if (state === "unconfirmed" && parcel.resend) earlier = undefined;
    else if (state) return earlier;
  }
  const sight = ready ?? (await readyToType(crew, worker, parcel));
  // The killed run's Enter has taken effect since the last look, so there is nothing left to paste.
  if (earlier?.entered && !holdsLine(sight, line)) {
    const sent = earlier;
    const showed = await until(
      IN_FLIGHT_MS,
      async () => parcel.arrived?.() || showsEcho(await glance(crew, sight), sent),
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
      echoes: echoesOf(sight.view, line),
      ...fresh,
    });
  ledger.update("deliveries", delivery, fresh);
  try {
    const confirmed = await send(crew, sight, delivery, parcel);
    ledger.update("deliveries", delivery, { state: confirmed ? "confirmed" : "unconfirmed" });
  } catch (error) {
    ledger.update("deliveries", delivery, { state: delivery.entered ? "unconfirmed" : "refused" });
    if (!delivery.entered) throw error;
  }
  return delivery;
}
