import { join } from "node:path";
import { frozenPath } from "../../briefs/freeze.ts";
import { checkedText, isSafeLine, pointerTo } from "../../briefs/pointer.ts";
import { sealFor } from "../../briefs/report-file.ts";
import { type Attempt, attemptById, attemptForReport, keyOfAttempt } from "../../ledger/attempts.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import { inDoubtFor, messageByKey } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { observe, requireObservation } from "../observe/observe.ts";
import { reportOf } from "../supervise/report.ts";
import { type Assignment, deliveryState } from "../supervise/status.ts";
import type { Brief } from "./brief.ts";
import { markSeenAfterPrinting } from "./lead-mail.ts";
import { blockedFault } from "./preflight.ts";
import { briefOrHold, enqueue, idReusedFault, type SendOptions, type Sent, sendQueued } from "./queue.ts";

/** One thing said to a worker, which may be answered in a file of its own. */
export interface Turn {
  /** Where its brief and its answer go. */
  folder: string;
  /** Identifies the turn. A repeated command gives the same key, and so starts no second turn. */
  key: string;
  text: string;
  /** Instructions for a new worker, added to its first brief. A follow-up has none. */
  note?: string;
}

export type StartedTurn = Sent & { attempt: Attempt };

function briefOf(worker: Worker, turn: Turn): Brief & { report: string } {
  const { folder, key, note } = turn;
  const text = checkedText(turn.text);
  const report = join(folder, `reply-${digest(worker.terminal_id, key).slice(0, 8)}.md`);
  const seal = sealFor(report);
  const closing = `If your answer is longer than a few lines, or you were asked for an answer file, write it to ${report}. Write that file last, when all other work is done, and end it with this line:`;
  const content = `${[text, "---", note?.trim(), closing, seal].filter(Boolean).join("\n\n")}\n`;
  const path = frozenPath(folder, "brief", content);
  const inline = `${text} (If your answer is long, write it to ${report} and end that file with "REPORT: <its path>".)`;
  const line =
    !note && isSafeLine(inline) ? inline : pointerTo(path, `You have a ${note ? "task" : "message"}.`);
  return { content, path, line, report, seal };
}

/** Goes on with the delivery of a turn that an earlier run of this command opened. */
async function resumeTurn(
  crew: Crew,
  worker: Worker,
  attempt: Attempt,
  options: SendOptions,
): Promise<StartedTurn> {
  const message = messageByKey(crew.ledger, worker, keyOfAttempt(attempt));
  // If Herdr refused the earlier try, the message was dropped, perhaps with its text in the composer. Queue it again.
  if (message?.state === "dropped" && attempt.state === "open")
    enqueue(crew, worker, { line: message.line, key: message.key });
  const sent: Sent = message
    ? await sendQueued(crew, worker, message, options)
    : { state: "unconfirmed", checked: true };
  return { ...sent, attempt: attemptById(crew.ledger, attempt.id) ?? attempt };
}

/** Settles a delivery that nothing confirmed: text in the composer gets its Enter. Only `resend` pastes it again. */
export async function resumeUnconfirmed(
  crew: Crew,
  { worker, attempt }: Assignment,
  resend: boolean,
): Promise<void> {
  if (!attempt || deliveryState(crew.ledger, attempt) !== "unconfirmed" || !(await observe(crew, worker)))
    return;
  Object.assign(attempt, (await resumeTurn(crew, worker, attempt, { resend })).attempt);
}

/** Sends the turn, or holds it until the worker can take it. A follow-up is refused at a dialog. */
export async function beginTurn(
  crew: Crew,
  worker: Worker,
  turn: Turn,
  options: SendOptions = {},
): Promise<StartedTurn> {
  const brief = briefOf(worker, turn);
  const earlier = attemptForReport(crew.ledger, brief.report);
  const isFollowUp = !turn.note;
  if (earlier && isFollowUp && earlier.content !== digest(brief.content)) throw idReusedFault(worker);
  if (earlier) return await resumeTurn(crew, worker, earlier, options);
  if (isFollowUp) {
    const observed = await requireObservation(crew, worker);
    const canDecline =
      options.force && observed.profile.cancelKey && observed.view.dialog !== null && !observed.shell;
    if (observed.status === "blocked" && !canDecline) throw blockedFault(observed);
  }
  return await briefOrHold(crew, worker, brief, { ...options, midTurn: isFollowUp });
}

export interface Overtaken {
  /** The file that holds its text. */
  brief: string | null;
  next: string;
}

/**
 * Lists earlier messages that were typed but never confirmed, now that a later turn has taken their place. The
 * status of the latest turn would not mention them. With `tells`, they are marked as shown once the result is
 * printed. `followUp` gives the workflow's command for sending a message.
 */
export function overtakenTurns(
  crew: Crew,
  { worker, attempt: latest }: Assignment,
  followUp: (...flags: string[]) => string,
  tells: boolean,
): Overtaken[] | undefined {
  const { ledger } = crew;
  const overtaken = inDoubtFor(ledger, worker).flatMap((message) => {
    const attempt = attemptById(ledger, message.attempt_id);
    if (!attempt || !latest || reportOf(attempt)) return [];
    // The last message typed is not listed, because each `drainQueue` still tries to confirm it.
    if ([keyOfAttempt(latest), latestDelivery(ledger, worker)?.key].includes(message.key)) return [];
    if (tells) markSeenAfterPrinting(crew, [message]);
    // It is sent as a new turn, because nothing waits for the old turn's answer file any more.
    const text = `An earlier message may not have reached you. If you have not seen the one in ${attempt.brief}, act on it now, but ignore the answer file that it names`;
    return { brief: attempt.brief, next: followUp("--id", `again-${attempt.id}`, "--message", text) };
  });
  return overtaken.length > 0 ? overtaken : undefined;
}
