import { existsSync, lstatSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { checkedText, lineFor } from "../briefs/pointer.ts";
import { AGENT_NAME, drainQueue, enqueue } from "../crew/mod.ts";
import { type Message, messageByKey } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { MIB, readJson } from "../util/input.ts";
import { head, oneLine } from "../util/text.ts";
import { inboxOf, logEvent } from "./folders.ts";
import { drainGod } from "./god.ts";
import { archiveOutdated } from "./reports.ts";
import type { TeamMember } from "./tables.ts";
import { godOf, members, type Team, workerOf } from "./team.ts";

/** Names are checked because they become part of a line that is typed into a pane. */
const name = v.pipe(v.string(), v.regex(AGENT_NAME));

const NoteSchema = v.object({
  /** Null for a person at some other pane. */
  from: v.nullable(name),
  to: name,
  text: v.string(),
  /** Identifies the message, so that a repeated command queues it once. */
  key: v.string(),
  attention: v.optional(v.boolean()),
});

/** One message for one recipient. */
export type Note = v.InferOutput<typeof NoteSchema>;

/** Leaves a message in the run's folder, for a sender that has no ledger or a worker that has no queue yet. */
export function dropNote(run: { dir: string }, note: Note): void {
  writeWhole(
    join(inboxOf(run), `${Date.now()}-${crypto.randomUUID().slice(0, 8)}.msg`),
    JSON.stringify(note),
  );
}

/** Offers each dropped message to `take`, oldest first, and deletes those that it took. It stops after `budgetMs`. */
function collectNotes(run: { dir: string }, take: (note: Note) => boolean, budgetMs: number): void {
  const folder = inboxOf(run);
  const stopAt = performance.now() + budgetMs;
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".msg")) : [];
  for (const path of names.sort().map((name) => join(folder, name))) {
    const note = readNote(path);
    if (!note || !take(note)) continue;
    rmSync(path, { force: true });
    if (performance.now() > stopAt) return;
  }
}

/** Workers write this folder, so a file may be anything. One that is no message is set aside. */
function readNote(path: string): Note | undefined {
  try {
    if (lstatSync(path).isFile())
      return readJson(path, NoteSchema, { what: "message", code: "bad_message", limit: 8 * MIB });
  } catch {
    // Another command took it first, or it is malformed.
  }
  if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, `${path}.unreadable`);
  return undefined;
}

/** How much of a message the god's own commands print. The rest is in its file. */
const SHOWN_CHARACTERS = 1000;

/** The god's words go as they are. Anyone else's are labelled, so that they are never taken for the user's. */
function labelOf({ run }: Team, { from, to, attention }: Note): string {
  if (to === "god") return `[team ${run.name}] ${from ?? "someone"}${attention ? " needs attention" : ""}: `;
  return from === null || from === "god" ? "" : `[team ${run.name}] ${from}: `;
}

/** Puts a message in its recipient's queue, once per key. It calls no Herdr. */
export function queueNote(team: Team, note: Note, recipient: Worker, midTurn: boolean): Message {
  const { crew, run } = team;
  const { from, to, key, attention } = note;
  const text = checkedText(note.text);
  const label = labelOf(team, note);
  const { line, file } = lineFor(
    label + text,
    join(run.dir, "messages"),
    label ? `${label}(the text is in a file).` : undefined,
  );
  const shown = file && text.length > SHOWN_CHARACTERS ? `${head(text, SHOWN_CHARACTERS)} in ${file}` : text;
  return crew.ledger.transaction(() => {
    const isNew = !messageByKey(crew.ledger, recipient, key);
    const message = enqueue(crew, recipient, { line, key, midTurn, sender: from ?? "someone" });
    if (!isNew || to !== "god") return message;
    crew.ledger.run("INSERT INTO team_texts VALUES (?, ?)", message.id, shown);
    if (attention) {
      const sql = "UPDATE team_members SET attention = ?, attention_key = ? WHERE run_id = ? AND name = ?";
      crew.ledger.run(sql, oneLine(head(text, 300)), key, run.id, from);
    }
    return message;
  });
}

/**
 * Queues a message that was left in the run's folder. False if its worker is not launched yet. If that worker is
 * gone, the god gets it.
 */
function queueDropped(team: Team, roster: TeamMember[], note: Note): boolean {
  const member = roster.find(({ name }) => name === note.to);
  if (member?.lifecycle === "pending") return false;
  const worker = member?.lifecycle === "running" ? workerOf(team, member) : undefined;
  const text = worker || note.to === "god" ? note.text : `(for ${note.to}, who is gone) ${note.text}`;
  const redirected = {
    ...note,
    text,
    to: "god",
    key: note.to === "god" ? note.key : `${note.key}:${note.to}`,
  };
  try {
    if (worker) queueNote(team, note, worker, Boolean(member?.mid_turn));
    else queueNote(team, redirected, godOf(team), false);
    logEvent(team.run, "message", { from: note.from, to: note.to, state: "queued" });
  } catch (error) {
    // A bad message is logged and deleted. If the ledger failed instead, the file stays for the next command.
    if (!(error instanceof Fault) || error.kind === "tool") throw error;
    logEvent(team.run, "message", { from: note.from, to: note.to, state: "failed", error: error.message });
  }
  return true;
}

/** Archives outdated reports, and queues the messages that were left in the run's folder.  */
export function syncRunFolder(team: Team, roster: TeamMember[] = members(team), budgetMs = Infinity): void {
  archiveOutdated(team);
  // The members are read once for all messages. Otherwise a worker that starts midway could get them out of order.
  collectNotes(team.run, (note) => queueDropped(team, roster, note), budgetMs);
}

/** Sends whatever is queued for anyone who can take it now, apart from `except`. See `DrainOptions` for `budgetMs`. */
export async function drainTeam(team: Team, except: string[] = [], budgetMs?: number): Promise<void> {
  const { crew } = team;
  syncRunFolder(team);
  const drainMember = async (member: TeamMember): Promise<void> => {
    const worker = member.lifecycle === "running" && !except.includes(member.name) && workerOf(team, member);
    if (worker && worker.pane_id !== crew.caller) await drainQueue(crew, worker, { budgetMs });
  };
  await Promise.all([
    ...members(team).map(drainMember),
    except.includes("god") || caught(() => drainGod(team, budgetMs)),
  ]);
}

export function acknowledge({ crew, run }: Team, member: TeamMember): void {
  crew.ledger.update("team_members", member, { attention: null, attention_key: null });
  logEvent(run, "acknowledged", { worker: member.name });
}
