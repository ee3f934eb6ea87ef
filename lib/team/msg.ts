import { existsSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { checkedText } from "../briefs/pointer.ts";
import type { Command } from "../cli/command.ts";
import { commaList, optional, positional, text, toggle, type Values } from "../cli/options.ts";
import { identifyCommand } from "../crew/mod.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { caught, Fault, isOutage } from "../util/fault.ts";
import { readText } from "../util/input.ts";
import { canonical } from "../util/paths.ts";
import { REPEAT_OPTIONS } from "../verbs/flags.ts";
import { protocolPath } from "./folders.ts";
import { acknowledge, dropNote, syncRunFolder } from "./mail.ts";
import {
  deliverOne,
  deliverQueued,
  earlierMessage,
  queueMessage,
  type Receipt,
  type Sending,
} from "./send.ts";
import {
  isGodPane,
  memberInPane,
  openTeam,
  requireActive,
  requireMember,
  runLine,
  type Team,
} from "./team.ts";
import { type Answer, evidence, faultLines, misuse, RUN, verb, whyQueued } from "./verb.ts";

function receiptLines({ target, state, reason, note, archived }: Receipt): string[] {
  if (reason && state === "failed") return faultLines(`${target}: failed`, reason);
  const why = reason && `${whyQueued(reason)}. It goes out during a later wait, msg or board`;
  const remarks = [why, note, archived && `The previous report is now ${archived}`].filter(Boolean);
  return [
    `${target}: ${state}${remarks.length > 0 ? ` (${remarks.join(". ")})` : ""}`,
    ...evidence(reason ?? {}),
  ];
}

export function describe(receipts: Receipt[], again?: string): Answer {
  const bad = receipts.filter(({ state }) => state === "failed" || state === "unconfirmed");
  const next = bad.some(({ state }) => state === "unconfirmed") ? again : undefined;
  const fault =
    bad.length > 0
      ? new Fault(
          "not_delivered",
          `Not known to have reached: ${bad.map(({ target }) => target).join(", ")}`,
          { next },
        )
      : undefined;
  return {
    json: { ok: !fault, targets: receipts, error: fault },
    lines: receipts.flatMap(receiptLines),
    fault,
  };
}

const OPTIONS = {
  target: positional(text("TARGET", "god, a worker, all, or workers joined by commas")),
  text: positional(optional(text("TEXT", "The message. Anything long or multi-line is sent as a file"))),
  file: optional(text("FILE", "Take the message from this file; - is standard input")),
  "new-task": toggle(
    "Archive each target's report and await a new one. The text waits for the current turn to end",
  ),
  attention: toggle("From a worker to god: ask for attention, until that is acknowledged"),
  ack: toggle("Acknowledge one worker's request for attention. The text is optional"),
  from: optional(text("WORKER", "The worker that is sending. Without it: whoever is in this pane")),
  run: RUN,
  ...REPEAT_OPTIONS,
};

type Given = Values<typeof OPTIONS>;

/** The errors that a worker gets when its sandbox keeps it from finding, opening or writing the ledger. */
const DENIED: ErrorCode[] = ["state_error", "io_error", "no_run", "config_error"];

function checkFlags({
  target,
  text: typed,
  file,
  attention,
  ack,
  id,
  resend,
  "new-task": newTask,
}: Given): void {
  if (attention && target !== "god") throw misuse("msg", "--attention goes only with the one target god");
  if (ack && (/^(?:god|all)$/.test(target) || target.includes(",")))
    throw misuse("msg", "--ack goes only with one worker");
  if (newTask && commaList(target).includes("god")) throw misuse("msg", "--new-task goes only to workers");
  if (typed && file) throw misuse("msg", "Give the text or --file, not both");
  if (!typed && !file && (!(ack || (resend && id)) || newTask)) throw misuse("msg", "Missing <text>");
}

function senderOf(team: Team, given: Given): string | null {
  const { caller } = team.crew;
  const worker = given.from ? requireMember(team, given.from) : memberInPane(team, caller);
  if (given.attention && !worker)
    throw misuse("msg", "--attention comes from a worker: run it in the worker's pane, or add --from");
  if (worker && (given.ack || given["new-task"]))
    throw misuse("msg", "Only the god acknowledges requests and gives tasks");
  return worker?.name ?? (isGodPane(team, caller) ? "god" : null);
}

/** The fallback for a sandboxed worker: leaves the message as a file in the run's folder. Undefined if that cannot do. */
function dropInFolder(given: Given, words: string): Receipt[] | undefined {
  const { from, target, attention } = given;
  const run = { dir: canonical(given.run ?? "") };
  if (!given.run || !from || given.ack || given["new-task"] || !existsSync(protocolPath(run, from)))
    return undefined;
  const peers = readdirSync(dirname(protocolPath(run, from)))
    .map((name) => basename(name, ".md"))
    .filter((name) => name !== from);
  const targets = target === "all" ? peers : [...new Set(commaList(target))];
  const unknown = targets.find((name) => name !== "god" && !peers.includes(name));
  if (unknown)
    throw new Fault("unknown_worker", `The team has no other worker "${unknown}"`, {
      next: `Name one of: ${["god", ...peers].join(", ")}`,
    });
  const key = `id:${given.id ?? crypto.randomUUID()}`;
  return targets.map((to) => {
    dropNote(run, { from, to, text: words, key, attention });
    return {
      target: to,
      state: "queued",
      note: "It is in the run's folder, because the ledger is out of reach",
    };
  });
}

/** Queues the message in the ledger, and gives a function that then types it. */
async function queue(given: Given, words: string): Promise<() => Promise<Answer>> {
  const { target: to, attention, ack, resend, "new-task": newTask } = given;
  const team = requireActive(openTeam(given.run));
  const from = senderOf(team, given);
  const identity = identifyCommand(
    team.crew,
    [team.run.dir, from ?? "", to, words, `${attention} ${newTask}`],
    given.id,
  );
  const sending: Sending = { to, text: words, from, id: identity.id, attention, ack, newTask, resend };
  const outgoing = await queueMessage(team, sending);
  return async () => {
    const receipts = await deliverQueued(team, outgoing, sending);
    if (receipts.some(({ state, reason }) => state === "unconfirmed" || isOutage(reason)))
      identity.keepOpen();
    return describe(
      receipts,
      `Look at the pane. Only if the text is not there, repeat this command with --id ${identity.id} --resend. ${runLine(team.run, "status")} names the pane`,
    );
  };
}

function acknowledgeOnly(given: Given): Answer {
  const team = requireActive(openTeam(given.run));
  senderOf(team, given);
  syncRunFolder(team);
  acknowledge(team, requireMember(team, given.target));
  return describe([{ target: given.target, state: "acknowledged" }]);
}

async function resendOnly(given: Given): Promise<Answer> {
  const team = requireActive(openTeam(given.run));
  const outgoing = earlierMessage(team, given.target, given.id ?? "");
  const receipt = await deliverOne(team, outgoing, { from: senderOf(team, given), resend: true });
  return describe(
    [receipt],
    `Once the worker is at an empty prompt, and only if the text is not there, repeat the command`,
  );
}

export const MSG: Command = verb({
  name: "msg",
  summary: "Send a message to the god, a worker, several or all",
  options: OPTIONS,
  notes:
    "Exit 0: each target's message is delivered, or queued to arrive once and in order. Exit 1: a bad target, and then nothing was sent; or a delivery that failed or is unconfirmed. With --resend and --id, the text can be left out.",
  async answer(given) {
    checkFlags(given);
    const typed = given.file ? readText(given.file, { what: "message", code: "message_error" }) : given.text;
    if (typed === undefined) return given.ack ? acknowledgeOnly(given) : await resendOnly(given);
    const words = checkedText(typed);
    const deliver = await caught(() => queue(given, words));
    if (!(deliver instanceof Fault)) return await deliver();
    const dropped = DENIED.includes(deliver.code) && dropInFolder(given, words);
    if (!dropped) throw deliver;
    return describe(dropped);
  },
});
