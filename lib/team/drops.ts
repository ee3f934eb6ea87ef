import { existsSync, lstatSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { AGENT_NAME } from "../crew/mod.ts";
import { writeWhole } from "../util/files.ts";
import { MIB, readJson } from "../util/input.ts";
import { inboxOf } from "./folders.ts";

/** A name goes into the line that is typed. */
const name = v.pipe(v.string(), v.regex(AGENT_NAME));

const NoteSchema = v.object({
  /** Null for a person at some other pane. */
  from: v.nullable(name),
  to: name,
  text: v.string(),
  /** Repeats share it. */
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

/** Offers each dropped message to `take`, oldest first, and deletes those that it took. True if it took any. */
export function collectNotes(run: { dir: string }, take: (note: Note) => boolean): boolean {
  const folder = inboxOf(run);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".msg")) : [];
  let tookAny = false;
  for (const path of names.sort().map((name) => join(folder, name))) {
    const note = readNote(path);
    if (!note || !take(note)) continue;
    rmSync(path, { force: true });
    tookAny = true;
  }
  return tookAny;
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
