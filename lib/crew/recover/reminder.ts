import { pointerTo } from "../../briefs/pointer.ts";
import { type Attempt, deliveryOf } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Message, queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { Crew } from "../crew.ts";
import { enqueue } from "../send/queue.ts";
import { unfinishedAttempt } from "../supervise/report.ts";

const KEY = "recover:";
const CUT_OFF = "Your turn was cut off. Check what is already done, so that you do not repeat it.";

export const isReminder = ({ key }: Message): boolean => key.startsWith(KEY);

function latestReminder(ledger: Ledger, attempt: Attempt | undefined): Message | undefined {
  const sql = "SELECT * FROM messages WHERE worker_id = ? AND about_id = ? ORDER BY id DESC LIMIT 1";
  return attempt && ledger.get(sql, attempt.worker_id, attempt.id);
}

/** The latest reminder of the open brief, if it was entered and not seen to arrive. */
export function doubtedReminder({ ledger }: Crew, worker: Worker): Message | undefined {
  const latest = latestReminder(ledger, unfinishedAttempt(ledger, worker));
  return latest?.state === "unconfirmed" ? latest : undefined;
}

export const awaitsReminder = (ledger: Ledger, attempt: Attempt | undefined): boolean =>
  /queued|unconfirmed/.test(latestReminder(ledger, attempt)?.state ?? "");

/** Queues one line that points the worker at its open brief again. It lapses when that brief is closed. */
export function remind(crew: Crew, worker: Worker): void {
  const { ledger } = crew;
  const attempt = unfinishedAttempt(crew.ledger, worker);
  // If the brief never went out, the command that opened it will send it, so no reminder is needed.
  if (!attempt?.brief || !deliveryOf(ledger, attempt)?.entered) return;
  if (queuedFor(ledger, worker).some(isReminder)) return;
  const draft = { key: KEY + crypto.randomUUID(), line: pointerTo(attempt.brief, CUT_OFF) };
  ledger.update("messages", enqueue(crew, worker, draft), { about_id: attempt.id });
}
