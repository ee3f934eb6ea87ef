import { type Message, messageByKey } from "../ledger/messages.ts";
import { Fault } from "../util/fault.ts";
import type { Outgoing } from "./send.ts";
import type { TeamRun } from "./tables.ts";
import { requireMember, runLine, type Team, workerOf } from "./team.ts";

export function resendLine(run: Pick<TeamRun, "dir">, name: string, { key }: Message): string {
  return runLine(run, "msg", name, "--resend", "--id", key.replace(/^id:/, ""));
}

/** The message that a `resendLine` names. A brief's key is its attempt's, and no command's id. */
export function earlierMessage(team: Team, target: string, id: string): Outgoing {
  const { ledger } = team.crew;
  const member = requireMember(team, target);
  const worker = workerOf(team, member);
  const message = worker && (messageByKey(ledger, worker, `id:${id}`) ?? messageByKey(ledger, worker, id));
  if (message) return { target, member, worker, message };
  throw new Fault("no_such_message", `${target} was sent no message with the id "${id}"`, {
    next: "Give the text too",
  });
}
