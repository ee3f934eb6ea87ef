import { Fault, isOutage } from "../cli/fault.ts";
import { type Attempt, attemptById } from "../ledger/attempts.ts";
import { deliveryByKey, keyOfAttempt } from "../ledger/deliveries.ts";
import { type Message, messageByKey } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { type Brief, recordBrief, sameAttempt } from "./brief.ts";
import type { Crew } from "./crew.ts";
import { type DrainOptions, drain } from "./queue.ts";

export interface Letter {
  /** One safe line: see `briefs/pointer.ts`. */
  line: string;
  /** Repeats share it: see `repeat.ts`. */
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
  /** False when it went through `agent.prompt`, with no look at the composer. */
  checked: boolean;
  /** What keeps it in the queue. */
  reason?: Fault;
}

/** What time, or a person at the pane, can put right. */
const PASSING =
  /^(?:agent_blocked|agent_busy|composer_occupied|screen_unrecognised|paste_dropped|lock_busy)$/;

export function idReusedFault(worker: Worker): Fault {
  return new Fault("id_reused", `That id has already sent ${worker.name} another text`, {
    next: "Give a new --id, or none",
  });
}

/** Puts a line at the end of a worker's queue, once per key. It calls no Herdr, so it fits in a transaction. */
export function enqueue(crew: Crew, worker: Worker, letter: Letter, attempt?: Attempt): Message {
  const { ledger } = crew;
  const { line, key, sender, midTurn } = letter;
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
export async function flush(
  crew: Crew,
  worker: Worker,
  message: Message,
  options: SendOptions = {},
): Promise<Sent> {
  const { ledger } = crew;
  const { fault } =
    message.state === "delivered" ? {} : await drain(crew, worker, { ...options, through: message });
  const { state } = messageByKey(ledger, worker, message.key) ?? message;
  const checked = deliveryByKey(ledger, worker, message.key)?.checked !== 0;
  if (state === "delivered" || state === "unconfirmed") return { state, checked };
  // A lead that cannot be typed into still reads its messages with its own commands.
  const mayWait = worker.origin === "lead" || (!options.nowOrNever && PASSING.test(fault?.code ?? ""));
  if (state === "queued" && mayWait) return { state, checked, reason: fault };
  // Its text may be in the composer, where it would be in the way of every other.
  if (isOutage(fault)) throw fault;
  ledger.run("UPDATE messages SET state = 'dropped' WHERE id = ? AND state = 'queued'", message.id);
  throw fault ?? new Fault("worker_gone", `${worker.name} was retired before the text went out`);
}

export function sendMessage(
  crew: Crew,
  worker: Worker,
  letter: Letter,
  options?: SendOptions,
): Promise<Sent> {
  return flush(crew, worker, enqueue(crew, worker, letter), options);
}

/**
 * Opens an attempt and sends its brief, or holds the brief in the queue until the worker can take it.
 * To refuse instead, or to clear the worker first, use `briefWorker`.
 */
export async function briefOrHold(
  crew: Crew,
  worker: Worker,
  brief: Brief,
  options: Omit<SendOptions, "nowOrNever"> & Pick<Letter, "sender" | "midTurn"> = {},
): Promise<Sent & { attempt: Attempt }> {
  const [attempt, message] = crew.ledger.transaction(() => {
    const opened = sameAttempt(crew, worker, brief) ?? recordBrief(crew, worker, brief, { held: 1 });
    return [
      opened,
      enqueue(crew, worker, { ...options, line: opened.line, key: keyOfAttempt(opened) }, opened),
    ] as const;
  });
  const sent = await flush(crew, worker, message, options);
  return { ...sent, attempt: attemptById(crew.ledger, attempt.id) ?? attempt };
}
