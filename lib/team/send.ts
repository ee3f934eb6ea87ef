import { checkedText } from "../briefs/pointer.ts";
import { commaList } from "../cli/options.ts";
import { notify, printsMessages, sendQueued } from "../crew/mod.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault, type FaultRecord } from "../util/fault.ts";
import { dropNote } from "./drops.ts";
import { logEvent } from "./folders.ts";
import { reachGod } from "./god.ts";
import { acknowledge, collect, drainTeam, post } from "./mail.ts";
import { markDeadMembers } from "./member-status.ts";
import { type Posted, postTask } from "./new-task.ts";
import { attemptOf, currentReport } from "./reports.ts";
import { isLive, type TeamMember } from "./tables.ts";
import { godOf, isGodPane, members, requireMember, runLine, type Team, workerOf } from "./team.ts";

export interface Sending {
  /** `god`, `all`, or workers' names joined by commas. */
  to: string;
  text: string;
  /** A worker's name or `god`; null for a person at some other pane. */
  from: string | null;
  /** Repeats share it. */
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
export interface Outgoing extends Partial<Posted> {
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

/** Throws unless every target is good. Undefined stands for the god. */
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
  collect(team, roster);
  // One target's death shows when it is typed to. Among several, it must show before anyone is.
  if (sending.to === "all" || sending.to.includes(",") || sending.newTask)
    await caught(() => markDeadMembers(team));
  const queueFor = (member: TeamMember | undefined): Outgoing => {
    const target = member?.name ?? "god";
    const note = { from, to: target, text, attention, key: `id:${id}` };
    // If it was pending at `collect`, its earlier messages are still in the folder.
    const hasQueue = roster.some(({ name, lifecycle }) => name === target && lifecycle === "running");
    const worker = member ? (hasQueue || sending.newTask) && workerOf(team, member) : godOf(team);
    if (!worker) {
      dropNote(team.run, note);
      return { target, member };
    }
    if (member && sending.newTask)
      return { target, member, worker, ...postTask(team, member, worker, text, id) };
    return { target, member, worker, message: post(team, note, worker, Boolean(member?.mid_turn)) };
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
    printsMessages(crew, [{ ...message, state: sent.state }]);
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
  const [receipts] = await Promise.all([
    Promise.all(outgoing.map(receiptFor)),
    caught(() =>
      drainTeam(
        team,
        outgoing.map(({ target }) => target),
      ),
    ),
    attention && notify(crew, { title: `${run.name}: ${from} needs attention`, body: checkedText(text) }),
  ]);
  return receipts;
}

export async function sendText(team: Team, sending: Sending): Promise<Receipt[]> {
  return await deliverQueued(team, await queueMessage(team, sending), sending);
}
