import { attemptById } from "../ledger/attempts.ts";
import { keyOfAttempt, latestDelivery } from "../ledger/deliveries.ts";
import { inDoubtFor } from "../ledger/messages.ts";
import { reportOf } from "./brief.ts";
import type { Crew } from "./crew.ts";
import { printsMessages } from "./lead-mail.ts";
import type { Owing } from "./turn-wait.ts";

export interface Overtaken {
  /** The file that holds its text. */
  brief: string | null;
  next: string;
}

/**
 * The unconfirmed turns that a later one has overtaken, whose trouble the latest turn does not show. Each is
 * given until a command that `tells` the lead has printed it. `followUp` is the workflow's command for a message.
 */
export function overtakenTurns(
  crew: Crew,
  { worker, attempt: latest }: Owing,
  followUp: (...flags: string[]) => string,
  tells: boolean,
): Overtaken[] | undefined {
  const { ledger } = crew;
  const overtaken = inDoubtFor(ledger, worker).flatMap((message) => {
    const attempt = attemptById(ledger, message.attempt_id);
    if (!attempt || !latest || reportOf(attempt)) return [];
    // The last text to be typed is still tried by each drain.
    if ([keyOfAttempt(latest), latestDelivery(ledger, worker)?.key].includes(message.key)) return [];
    if (tells) printsMessages(crew, [message]);
    // As a new turn, since nothing waits for the old one's answer file.
    const text = `If you have not had the message in ${attempt.brief}, act on it now, but use this turn's answer file`;
    return { brief: attempt.brief, next: followUp("--id", `again-${attempt.id}`, "--message", text) };
  });
  return overtaken.length > 0 ? overtaken : undefined;
}
