import { pointerTo } from "../../briefs/pointer.ts";
import { type Attempt, latestAttempt } from "../../ledger/attempts.ts";
import { deliveryOf } from "../../ledger/deliveries.ts";
import { type Message, queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Crew } from "../crew.ts";
import { reportOf } from "../send/brief.ts";
import { enqueue } from "../send/queue.ts";

const KEY = "recover:";
const CUT_OFF = "Your turn was cut off. See what is already done, and do not do it twice.";

export const isReminder = ({ key }: Message): boolean => key.startsWith(KEY);

export function unfinished({ ledger }: Crew, worker: Worker): Attempt | undefined {
  const attempt = latestAttempt(ledger, worker);
  return attempt?.state === "open" && !reportOf(attempt)?.sealed ? attempt : undefined;
}

/** The latest reminder of the open brief, if it was entered and not seen to arrive. */
export function doubtedReminder(crew: Crew, worker: Worker): Message | undefined {
  const attempt = unfinished(crew, worker);
  const sql = "SELECT * FROM messages WHERE worker_id = ? AND about_id = ? ORDER BY id DESC LIMIT 1";
  const latest = attempt && crew.ledger.get<Message>(sql, worker.id, attempt.id);
  return latest?.state === "unconfirmed" ? latest : undefined;
}

/** Queues one line that points the worker at its open brief again. It lapses when that brief is closed. */
export function remind(crew: Crew, worker: Worker): void {
  const { ledger } = crew;
  const attempt = unfinished(crew, worker);
  // A brief that never went out is still its sender's to deliver.
  if (!attempt?.brief || !deliveryOf(ledger, attempt)?.entered) return;
  if (queuedFor(ledger, worker).some(isReminder)) return;
  const draft = { key: KEY + crypto.randomUUID(), line: pointerTo(attempt.brief, CUT_OFF) };
  ledger.update("messages", enqueue(crew, worker, draft), { about_id: attempt.id });
}
