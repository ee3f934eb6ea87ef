import { join } from "node:path";
import { frozenPath } from "../briefs/freeze.ts";
import { checkedText, isSafeLine, pointerTo } from "../briefs/pointer.ts";
import { sealFor } from "../briefs/report-file.ts";
import { digest } from "../cli/text.ts";
import { type Attempt, attemptById, attemptForReport } from "../ledger/attempts.ts";
import { keyOfAttempt } from "../ledger/deliveries.ts";
import { messageByKey } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Brief } from "./brief.ts";
import type { Crew } from "./crew.ts";
import { look, requireSight } from "./look.ts";
import { briefOrHold, enqueue, flush, idReusedFault, type SendOptions, type Sent } from "./message.ts";
import { blockedFault } from "./obstacle.ts";
import { deliveryState } from "./turn-result.ts";
import type { Owing } from "./turn-wait.ts";

/** One thing said to a worker, which may be answered in a file of its own. */
export interface Turn {
  /** Where its brief and its answer go. */
  folder: string;
  /** Repeats share it, and are one turn between them. */
  key: string;
  text: string;
  /** What a new worker must know. A follow-up has none. */
  note?: string;
}

export type Begun = Sent & { attempt: Attempt };

function briefOf(worker: Worker, turn: Turn): Brief & { report: string } {
  const { folder, key, note } = turn;
  const text = checkedText(turn.text);
  const report = join(folder, `reply-${digest(worker.terminal_id, key).slice(0, 8)}.md`);
  const seal = sealFor(report);
  const closing = `The answer file for this turn is ${report}. Write it only when all else is done, and end it with this line:`;
  const content = `${[text, "---", note?.trim(), closing, seal].filter(Boolean).join("\n\n")}\n`;
  const path = frozenPath(folder, "brief", content);
  const inline = `${text} (Answer file: \`${seal}\` names it, and is its last line.)`;
  const line =
    !note && isSafeLine(inline) ? inline : pointerTo(path, `You have a ${note ? "task" : "message"}.`);
  return { content, path, line, report, seal };
}

/** Takes an attempt's delivery up where it was left. */
async function resumeTurn(
  crew: Crew,
  worker: Worker,
  attempt: Attempt,
  options: SendOptions,
): Promise<Begun> {
  const message = messageByKey(crew.ledger, worker, keyOfAttempt(attempt));
  // A try that Herdr refused was dropped, perhaps with its text in the composer.
  if (message?.state === "dropped" && attempt.state === "open")
    enqueue(crew, worker, { line: message.line, key: message.key });
  const sent: Sent = message
    ? await flush(crew, worker, message, options)
    : { state: "unconfirmed", checked: true };
  return { ...sent, attempt: attemptById(crew.ledger, attempt.id) ?? attempt };
}

/** Settles a delivery that nothing confirmed: text in the composer gets its Enter. Only `resend` pastes it again. */
export async function resumeUnconfirmed(
  crew: Crew,
  { worker, attempt }: Owing,
  resend: boolean,
): Promise<void> {
  if (!attempt || deliveryState(crew.ledger, attempt) !== "unconfirmed" || !(await look(crew, worker)))
    return;
  Object.assign(attempt, (await resumeTurn(crew, worker, attempt, { resend })).attempt);
}

/** Sends the turn, or holds it until the worker can take it. A follow-up is refused at a dialog. */
export async function beginTurn(
  crew: Crew,
  worker: Worker,
  turn: Turn,
  options: SendOptions = {},
): Promise<Begun> {
  const brief = briefOf(worker, turn);
  const earlier = attemptForReport(crew.ledger, brief.report);
  const isFollowUp = !turn.note;
  if (earlier && isFollowUp && earlier.content !== digest(brief.content)) throw idReusedFault(worker);
  if (earlier) return await resumeTurn(crew, worker, earlier, options);
  if (isFollowUp) {
    const sight = await requireSight(crew, worker);
    const canDecline = options.force && sight.profile.cancelKey && sight.view.dialog !== null && !sight.shell;
    if (sight.status === "blocked" && !canDecline) throw blockedFault(sight);
  }
  return await briefOrHold(crew, worker, brief, { ...options, midTurn: isFollowUp });
}
