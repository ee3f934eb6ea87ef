import { newAfter } from "../briefs/report-file.ts";
import { caught, Fault } from "../cli/fault.ts";
import { attemptById } from "../ledger/attempts.ts";
import { type Delivery, latestDelivery } from "../ledger/deliveries.ts";
import { type Message, messageByKey, queuedFor } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { type BriefOptions, handOver } from "./brief.ts";
import type { Crew } from "./crew.ts";
import { deliver } from "./deliver.ts";
import type { Sight } from "./look.ts";
import { obstacle } from "./obstacle.ts";
import { readyToType, withKeyboard } from "./ready.ts";
import { startAgent } from "./start.ts";

export interface Drained {
  /** Each message that left the queue, as `delivered` or `unconfirmed`. */
  sent: Message[];
  /** Why the rest could not go. */
  fault?: Fault;
}

export interface DrainOptions extends Omit<BriefOptions, "clear" | "midTurn"> {
  /** Stop after this message. `resend` is for this one alone. */
  through?: Message;
}

async function send(crew: Crew, worker: Worker, message: Message, options: BriefOptions): Promise<Delivery> {
  const { line, key } = message;
  const attempt = attemptById(crew.ledger, message.attempt_id);
  if (!attempt) return await deliver(crew, worker, { ...options, line, key });
  if (!attempt.held) return await handOver(crew, worker, attempt, options);
  const sight = await readyToType(crew, worker, { ...options, line });
  crew.ledger.update("attempts", attempt, {
    held: 0,
    opened_at: Date.now(),
    report_after: newAfter(attempt.report),
  });
  return await handOver(crew, worker, attempt, options, sight);
}

/** The queue, behind an unconfirmed message that may still sit in the composer and be in its way. */
function due(crew: Crew, worker: Worker, through: Message | undefined): Message[] {
  const { ledger } = crew;
  const keys = new Set([latestDelivery(ledger, worker)?.key, through?.key]);
  const unsettled = [...keys]
    .flatMap((key) => messageByKey(ledger, worker, key ?? "") ?? [])
    .filter(({ state }) => state === "unconfirmed");
  return [...unsettled, ...queuedFor(ledger, worker)].filter(({ id }) => !through || id <= through.id);
}

/** Sends what is queued for a worker, in order, until something is in the way. */
export async function drain(crew: Crew, worker: Worker, options: DrainOptions = {}): Promise<Drained> {
  const { through } = options;
  const sent: Message[] = [];
  if (!through && queuedFor(crew.ledger, worker).length === 0) return { sent };
  const fault = await caught(() =>
    withKeyboard(worker, async () => {
      if (worker.stage) await startAgent(crew, worker);
      for (const listed of due(crew, worker, through)) {
        // A lead can read its messages without the keyboard.
        const message = messageByKey(crew.ledger, worker, listed.key);
        if (message?.state !== listed.state) continue;
        const resend = options.resend && message.id === through?.id;
        const delivery = await send(crew, worker, message, {
          ...options,
          resend,
          midTurn: Boolean(message.mid_turn),
        });
        const state = delivery.state === "confirmed" ? "delivered" : "unconfirmed";
        if (state === message.state) continue;
        // Recorded first: a wait looks again after anything sent, and on a full disk would do so for ever.
        crew.ledger.update("messages", message, { state });
        sent.push(message);
      }
    }),
  );
  return { sent, fault: fault instanceof Fault ? fault : undefined };
}

/** Drains the workers whose screens allow it. True if anything went out, which outdates those sights. */
export async function drainSeen(crew: Crew, sights: (Sight | undefined)[]): Promise<boolean> {
  const drains = sights.map(async (sight) => {
    const [next] = sight && sight.pane.pane_id !== crew.caller ? queuedFor(crew.ledger, sight.worker) : [];
    if (!sight || !next) return false;
    const isInTheWay = sight.shell
      ? sight.status === "blocked"
      : obstacle(sight, { line: sight.view.composer ?? next.line, midTurn: Boolean(next.mid_turn) });
    return !isInTheWay && (await drain(crew, sight.worker)).sent.length > 0;
  });
  return (await Promise.all(drains)).includes(true);
}
