import * as v from "valibot";
import type { BoardAction } from "../board/source.ts";
import { Fault } from "../util/fault.ts";
import { adopt } from "./adopt.ts";
import { killWorkers } from "./kill.ts";
import { whyQueued } from "./render.ts";
import { sendText } from "./send.ts";
import { WorkerName } from "./spec.ts";
import { requireActive, type Team } from "./team.ts";

async function message(team: Team, to: string, text: string, ack: boolean): Promise<string> {
  const receipts = await sendText(requireActive(team), {
    to,
    text,
    ack,
    from: null,
    id: crypto.randomUUID(),
  });
  const lines = receipts.map(({ state, reason }) => {
    if (state === "failed") throw new Fault("not_delivered", `Not sent: ${reason?.message}`);
    if (state === "unconfirmed") return `Typed to ${to}, but not seen to arrive: look at its pane`;
    const why = reason ? `: ${whyQueued(reason)}` : "";
    return state === "queued" ? `Queued for ${to}${why}` : `Delivered to ${to}`;
  });
  return `${ack ? "Acknowledged. " : ""}${lines.join()}`;
}

async function kill(team: Team, worker: string): Promise<string> {
  const [killed] = await killWorkers(team, { worker });
  if (killed?.error) throw new Fault(killed.error.code, killed.error.message, killed.error);
  return `${killed?.lifecycle === "released" ? "Released" : "Killed"} ${worker}`;
}

async function adoptAs(team: Team, pane: string, name: string): Promise<string> {
  const [issue] = v.safeParse(WorkerName, name).issues ?? [];
  if (issue) throw new Fault("usage_error", issue.message);
  const { sent } = await adopt(team, { pane, name });
  return sent
    ? `Adopted ${name} into ${team.run.name}; its brief is ${sent.state}`
    : `${name} is in the team already`;
}

export function carryOut(team: Team, order: BoardAction): Promise<string> {
  if (order.verb === "adopt") return adoptAs(team, order.pane, order.name);
  const { name } = order.entry;
  if (order.verb === "message") return message(team, name, order.text, false);
  return order.verb === "kill" ? kill(team, name) : message(team, name, "acknowledged", true);
}
