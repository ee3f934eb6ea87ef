import { newAfter } from "../../briefs/report-file.ts";
import { type Attempt, attemptById, keyOfAttempt } from "../../ledger/attempts.ts";
import { type Delivery, deliveryByKey, latestDelivery } from "../../ledger/deliveries.ts";
import { type Message, messageByKey, queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { ErrorCode } from "../../util/error-codes.ts";
import { caught, Fault, isOneOf, isOutage } from "../../util/fault.ts";
import type { Crew } from "../crew.ts";
import { startAgent } from "../launch/start.ts";
import type { Observation } from "../observe/observe.ts";
import { type Brief, type BriefOptions, deliverBrief, recordBrief, sameAttempt } from "./brief.ts";
import { deliver } from "./deliver.ts";
import { obstacle, readyToType, withPaneLock } from "./preflight.ts";

export interface Drained {
  /** Each message that left the queue, as `delivered` or `unconfirmed`. */
  sent: Message[];
  /** Why the rest could not go. */
  fault?: Fault;
}

export interface DrainOptions extends Omit<BriefOptions, "clear" | "midTurn"> {
  /** Stop after this message. `resend` is for this one alone. */
  through?: Message;
  /** Wait this long at most for the pane, and start no further message after it. */
  budgetMs?: number;
}

async function sendOne(
  crew: Crew,
  worker: Worker,
  message: Message,
  options: BriefOptions,
): Promise<Delivery> {
  const { line, key } = message;
  const attempt = attemptById(crew.ledger, message.attempt_id);
  if (!attempt) return await deliver(crew, worker, { ...options, line, key });
  if (!attempt.held) return await deliverBrief(crew, worker, attempt, options);
  const observed = await readyToType(crew, worker, { ...options, line });
  crew.ledger.updateIf(
    "attempts",
    attempt,
    { held: 1 },
    { held: 0, opened_at: Date.now(), report_after: newAfter(attempt.report) },
  );
  return await deliverBrief(crew, worker, attempt, options, observed);
}

/**
 * What to send, in order. If the last message typed is unconfirmed it comes first, because its text may still
 * be in the composer, where it needs its Enter before anything else can be pasted.
 */
function dueMessages(crew: Crew, worker: Worker, through: Message | undefined): Message[] {
  const { ledger } = crew;
  const keys = new Set([latestDelivery(ledger, worker)?.key, through?.key]);
  const unsettled = [...keys]
    .flatMap((key) => messageByKey(ledger, worker, key ?? "") ?? [])
    .filter(({ state }) => state === "unconfirmed");
  return [...unsettled, ...queuedFor(ledger, worker)].filter(({ id }) => !through || id <= through.id);
}

/** Sends what is queued for a worker, in order, until something is in the way. */
export async function drainQueue(crew: Crew, worker: Worker, options: DrainOptions = {}): Promise<Drained> {
  const { through, budgetMs } = options;
  const stopAt = performance.now() + (budgetMs ?? Infinity);
  const sent: Message[] = [];
  if (!through && queuedFor(crew.ledger, worker, 1).length === 0) return { sent };
  const sendAll = async (): Promise<void> => {
    if (worker.stage) await startAgent(crew, worker);
    for (const listed of dueMessages(crew, worker, through)) {
      if (sent.length > 0 && performance.now() > stopAt) return;
      // The pane's lock does not keep a lead from taking its own messages meanwhile, by printing them.
      const message = messageByKey(crew.ledger, worker, listed.key);
      if (message?.state !== listed.state) continue;
      const resend = options.resend && message.id === through?.id;
      const midTurn = Boolean(message.mid_turn);
      const delivery = await sendOne(crew, worker, message, { ...options, resend, midTurn });
      const state = delivery.state === "confirmed" ? "delivered" : "unconfirmed";
      if (state === message.state) continue;
      // Stored before it counts as sent. If the disk is full this throws, and a wait does not try it for ever.
      crew.ledger.update("messages", message, { state });
      sent.push(message);
    }
  };
  const fault = await caught(() => withPaneLock(worker, sendAll, budgetMs));
  return { sent, fault: fault instanceof Fault ? fault : undefined };
}

/** Sends what is queued for each worker whose screen allows it. True if anything went out: then look again. */
export async function drainObserved(
  crew: Crew,
  observations: (Observation | undefined)[],
  budgetMs?: number,
): Promise<boolean> {
  const drains = observations.map(async (observed) => {
    const [next] =
      observed && observed.pane.pane_id !== crew.caller ? queuedFor(crew.ledger, observed.worker, 1) : [];
    if (!observed || !next) return false;
    const isInTheWay = observed.shell
      ? observed.status === "blocked"
      : obstacle(observed, { line: observed.view.composer ?? next.line, midTurn: Boolean(next.mid_turn) });
    return !isInTheWay && (await drainQueue(crew, observed.worker, { budgetMs })).sent.length > 0;
  });
  return (await Promise.all(drains)).includes(true);
}

export interface NewMessage {
  /** One line that is safe to type, as made by `briefs/pointer.ts`. */
  line: string;
  /** Identifies the message, so that a repeated command queues it once: see `idempotency.ts`. */
  key: string;
  sender?: string;
  midTurn?: boolean;
}

export interface SendOptions extends Omit<DrainOptions, "through"> {
  /** Where the worker cannot take it now, refuse instead of leaving it in the queue. */
  nowOrNever?: boolean;
}

export interface Sent {
  state: "delivered" | "unconfirmed" | "queued";
  /** False when it was typed without recognising the composer. */
  checked: boolean;
  /** What keeps it in the queue. */
  reason?: Fault;
}

/** Refusals that time, or a person at the pane, can put right. The message stays queued. */
const TEMPORARY: ErrorCode[] = [
  "agent_blocked",
  "agent_busy",
  "composer_occupied",
  "screen_unrecognised",
  "paste_dropped",
  "lock_busy",
];

export function idReusedFault(worker: Worker): Fault {
  return new Fault("id_reused", `That id has already sent ${worker.name} another text`, {
    next: "Give a new --id, or none",
  });
}

/** Puts a line at the end of a worker's queue, once per key. It calls no Herdr, so it fits in a transaction. */
export function enqueue(crew: Crew, worker: Worker, draft: NewMessage, attempt?: Attempt): Message {
  const { ledger } = crew;
  const { line, key, sender, midTurn } = draft;
  return ledger.transaction(() => {
    const earlier = messageByKey(ledger, worker, key);
    if (earlier && earlier.line !== line) throw idReusedFault(worker);
    if (earlier?.state === "dropped") ledger.update("messages", earlier, { state: "queued" });
    const fields = { worker_id: worker.id, key, line, sender, attempt_id: attempt?.id, at: Date.now() };
    return (
      earlier ?? ledger.insert<Message>("messages", { ...fields, mid_turn: midTurn ? 1 : 0, state: "queued" })
    );
  });
}

/** Sends a queued message now, behind those that are ahead of it. Throws when it can never go. */
export async function sendQueued(
  crew: Crew,
  worker: Worker,
  message: Message,
  options: SendOptions = {},
): Promise<Sent> {
  const { ledger } = crew;
  const { fault } =
    message.state === "delivered" ? {} : await drainQueue(crew, worker, { ...options, through: message });
  const { state } = messageByKey(ledger, worker, message.key) ?? message;
  const checked = deliveryByKey(ledger, worker, message.key)?.checked !== 0;
  if (state === "delivered" || state === "unconfirmed") return { state, checked };
  // A lead's message can always stay queued, because the lead's own commands print what waits for it.
  const mayWait = worker.origin === "lead" || (!options.nowOrNever && isOneOf(fault?.code, ...TEMPORARY));
  if (state === "queued" && mayWait) return { state, checked, reason: fault };
  // With Herdr or the ledger down, the text may be in the composer. It stays queued, so that a repeat can finish it.
  if (isOutage(fault)) throw fault;
  ledger.updateIf("messages", message, { state: "queued" }, { state: "dropped" });
  throw fault ?? new Fault("worker_gone", `${worker.name} was retired before the text went out`);
}

export function sendMessage(
  crew: Crew,
  worker: Worker,
  draft: NewMessage,
  options?: SendOptions,
): Promise<Sent> {
  return sendQueued(crew, worker, enqueue(crew, worker, draft), options);
}

/**
 * Opens an attempt and sends its brief, or holds the brief in the queue until the worker can take it.
 * To refuse instead, or to clear the worker first, use `briefWorker`.
 */
export async function briefOrHold(
  crew: Crew,
  worker: Worker,
  brief: Brief,
  options: Omit<SendOptions, "nowOrNever"> & Pick<NewMessage, "sender" | "midTurn"> = {},
): Promise<Sent & { attempt: Attempt }> {
  const [attempt, message] = crew.ledger.transaction(() => {
    const opened = sameAttempt(crew, worker, brief) ?? recordBrief(crew, worker, brief, { held: 1 });
    return [
      opened,
      enqueue(crew, worker, { ...options, line: opened.line, key: keyOfAttempt(opened) }, opened),
    ] as const;
  });
  const sent = await sendQueued(crew, worker, message, options);
  return { ...sent, attempt: attemptById(crew.ledger, attempt.id) ?? attempt };
}
