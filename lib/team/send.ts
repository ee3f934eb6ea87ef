import { join } from "node:path";
import { frozenPath } from "../briefs/freeze.ts";
import { checkedText } from "../briefs/pointer.ts";
import { commaList } from "../cli/options.ts";
import {
  type Brief,
  DELIVERY_SLICE_MS,
  enqueue,
  markSeenAfterPrinting,
  notify,
  recordBrief,
  reportOf,
  sameAttempt,
  sendQueued,
} from "../crew/mod.ts";
import { keyOfAttempt } from "../ledger/attempts.ts";
import { type Message, messageByKey } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault, type FaultRecord } from "../util/fault.ts";
import { head, oneLine } from "../util/text.ts";
import { briefOf, composeBrief } from "./briefs.ts";
import { logEvent } from "./folders.ts";
import { reachGod } from "./god.ts";
import { acknowledge, drainTeam, dropNote, queueNote, syncRunFolder } from "./mail.ts";
import { markDeadMembers } from "./member-status.ts";
import { archiveReport, attemptOf, currentReport } from "./reports.ts";
import { isLive, type TeamMember, type TeamRun } from "./tables.ts";
import { godOf, isGodPane, members, requireMember, runLine, type Team, workerOf } from "./team.ts";

interface QueuedTask {
  message: Message;
  /** Where the previous report went. */
  archived?: string;
}

/** Gives a worker a new task: archives its report, opens an attempt and queues the brief for after the current turn. */
function queueTask(team: Team, member: TeamMember, worker: Worker, text: string, id: string): QueuedTask {
  const { crew, run } = team;
  const words = checkedText(text);
  const task = oneLine(head(words, 200).split("\n")[0] ?? "").replace(/^#+ /, "");
  const briefWith = (taskId: string): Brief => {
    const content = composeBrief(run, member, words, [
      `This is a new task (${taskId}), and it needs a new report.`,
    ]);
    const path = frozenPath(join(run.dir, "briefs"), member.name, content);
    return briefOf(run, { ...member, task }, path, content, "You have a new task.");
  };
  return crew.ledger.transaction(() => {
    const same = sameAttempt(crew, worker, briefWith(member.task_id ?? id));
    const isRepeat = same && (member.task_id === id || (same.state === "open" && !reportOf(same)?.sealed));
    const archived = isRepeat ? undefined : archiveReport(run, member);
    const attempt = isRepeat ? same : recordBrief(crew, worker, briefWith(id), { held: 1 });
    if (!isRepeat)
      crew.ledger.update("team_members", member, { task, task_id: id, taskless: 0, read_mark: null });
    const letter = { line: attempt.line, key: keyOfAttempt(attempt), sender: "god" };
    return { message: enqueue(crew, worker, letter, attempt), archived };
  });
}

export interface Sending {
  /** `god`, `all`, or workers' names joined by commas. */
  to: string;
  text: string;
  /** A worker's name or `god`; null for a person at some other pane. */
  from: string | null;
  /** The command's id, which is the same when the command is repeated. */
  id: string;
  attention?: boolean;
  ack?: boolean;
  newTask?: boolean;
  resend?: boolean;
}

export interface Receipt {
  target: string;
  state: "delivered" | "queued" | "unconfirmed" | "failed" | "acknowledged";
  /** Why it is queued, or failed. */
  reason?: FaultRecord;
  note?: string;
  archived?: string;
}

/** A message that is safe in the ledger or the run's folder, and has yet to be typed. */
interface Outgoing extends Partial<QueuedTask> {
  target: string;
  member?: TeamMember;
  worker?: Worker;
}

function refuseDead(team: Team, member: TeamMember): TeamMember {
  if (isLive(member)) return member;
  throw new Fault("worker_gone", `${member.name} is ${member.lifecycle}, so nobody was sent anything`, {
    next: `Leave it out, and see what it needs: ${runLine(team.run, "status")}`,
  });
}

/** Resolves the targets, and throws unless every one can be messaged. In the result, undefined stands for the god. */
function targetsOf(team: Team, { to, from, newTask }: Sending): (TeamMember | undefined)[] {
  const names =
    to === "all"
      ? members(team)
          .filter((each) => isLive(each) && each.name !== from)
          .map(({ name }) => name)
      : [...new Set(commaList(to))];
  if (names.length === 0)
    throw new Fault("no_targets", `"${to}" names no live worker`, { next: runLine(team.run, "status") });
  if (from && names.includes(from))
    throw new Fault("self_target", `${from} cannot message itself`, { next: "Name someone else" });
  return names.map((name) => {
    const member = name === "god" && !newTask ? undefined : refuseDead(team, requireMember(team, name));
    if (!newTask || member?.lifecycle === "running") return member;
    throw new Fault("not_launched", `${name} has not had its first brief yet`, {
      next: runLine(team.run, "status"),
    });
  });
}

/** Checks all targets, then queues the message for all of them or for none. */
export async function queueMessage(team: Team, sending: Sending): Promise<Outgoing[]> {
  const { from, id, attention } = sending;
  const text = checkedText(sending.text);
  const roster = members(team);
  syncRunFolder(team, roster);
  // With one target, typing shows whether it has died. With several, that is checked first, so all get it or none.
  if (sending.to === "all" || sending.to.includes(",") || sending.newTask)
    await caught(() => markDeadMembers(team));
  const queueFor = (member: TeamMember | undefined): Outgoing => {
    const target = member?.name ?? "god";
    const note = { from, to: target, text, attention, key: `id:${id}` };
    // A worker that was still pending a moment ago has earlier messages in the folder. This one goes behind them.
    const hasQueue = roster.some(({ name, lifecycle }) => name === target && lifecycle === "running");
    const worker = member ? (hasQueue || sending.newTask) && workerOf(team, member) : godOf(team);
    if (!worker) {
      dropNote(team.run, note);
      return { target, member };
    }
    if (member && sending.newTask)
      return { target, member, worker, ...queueTask(team, member, worker, text, id) };
    return { target, member, worker, message: queueNote(team, note, worker, Boolean(member?.mid_turn)) };
  };
  return team.crew.ledger.transaction(() => targetsOf(team, sending).map(queueFor));
}

export async function deliverOne(
  team: Team,
  { target, member, worker, message, archived }: Outgoing,
  sending: Pick<Sending, "from" | "newTask" | "resend">,
): Promise<Receipt> {
  const { crew, run } = team;
  if (!worker || !message) return { target, state: "queued", note: "It follows the worker's first brief" };
  const hadReported =
    member && !sending.newTask && currentReport(run, member, attemptOf(team, member))?.sealed;
  const recipient = member ? worker : !isGodPane(team, crew.caller) && (await caught(() => reachGod(team)));
  const sent =
    recipient && !(recipient instanceof Fault)
      ? await caught(() => sendQueued(crew, recipient, message, { resend: sending.resend }))
      : undefined;
  if (!member) return { target, state: sent && !(sent instanceof Fault) ? sent.state : "queued" };
  if (sent instanceof Fault || !sent) return { target, state: "failed", reason: sent?.toJSON(), archived };
  if (sent.state === "unconfirmed" && sending.from === "god")
    markSeenAfterPrinting(crew, [{ ...message, state: sent.state }]);
  const notes = [
    member.taskless &&
      sending.from === "god" &&
      "It has no task; --new-task gives it one, and awaits its report",
    !sent.checked && "Its composer was not checked",
    hadReported && sending.from === "god" && "Its report still counts; --new-task asks for a new one",
  ];
  return {
    target,
    state: sent.state,
    reason: sent.reason?.toJSON(),
    archived,
    note: notes.filter(Boolean).join(". ") || undefined,
  };
}

/** Tries every target side by side, and sends what else was waiting. */
export async function deliverQueued(team: Team, outgoing: Outgoing[], sending: Sending): Promise<Receipt[]> {
  const { crew, run } = team;
  const { from, text, attention, ack } = sending;
  const receiptFor = async (each: Outgoing): Promise<Receipt> => {
    const receipt = await deliverOne(team, each, sending);
    if (ack && each.member && receipt.state !== "failed") acknowledge(team, each.member);
    logEvent(run, "message", {
      from,
      to: receipt.target,
      state: receipt.state,
      attention: attention || undefined,
    });
    return receipt;
  };
  const targets = outgoing.map(({ target }) => target);
  const [receipts] = await Promise.all([
    Promise.all(outgoing.map(receiptFor)),
    caught(() => drainTeam(team, targets, DELIVERY_SLICE_MS)),
    attention && notify(crew, { title: `${run.name}: ${from} needs attention`, body: checkedText(text) }),
  ]);
  return receipts;
}

export async function sendText(team: Team, sending: Sending): Promise<Receipt[]> {
  return await deliverQueued(team, await queueMessage(team, sending), sending);
}

export function resendLine(run: Pick<TeamRun, "dir">, name: string, { key }: Message): string {
  return runLine(run, "msg", name, "--resend", "--id", key.replace(/^id:/, ""));
}

/** Finds the message that `resendLine` names by id. That is a command's id, or for a brief its attempt's key. */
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
