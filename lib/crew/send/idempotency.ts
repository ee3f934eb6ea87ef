import { forgetLock, tryLock } from "../../ledger/lock.ts";
import { afterPrinting } from "../../util/output.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";

export interface CommandIdentity {
  /** For `--id` in a `next` command. */
  id: string;
  /** For the deliveries and launches of this command. */
  key: string;
  /** Call when a delivery ended unconfirmed, so that the same command counts as a repeat. */
  keepOpen(): void;
}

const lockOf = (id: string): string => `command ${id}`;

/**
 * Tells a repeat from a new command. `words` are what makes two commands identical. An earlier one is
 * repeated if it died before it printed its result, was cut short by a failing tool, or ended unconfirmed.
 */
export function identifyCommand(
  crew: Crew,
  words: string[],
  explicitId: string | undefined,
): CommandIdentity {
  const { ledger } = crew;
  const print = digest(crew.herdr.socket, crew.caller ?? "", crew.workflow, ...words);
  let release: (() => void) | undefined;
  const id = ledger.transaction(() => {
    const open = ledger.all<{ id: string }>("SELECT id FROM open_commands WHERE digest = ?", print);
    const candidates = [...open.map((row) => row.id), crypto.randomUUID().slice(0, 13)];
    // A command that still holds its lock is running beside this one, so this one is not its repeat.
    const isFree = (each: string): boolean => {
      release = tryLock(lockOf(each));
      return release !== undefined;
    };
    const chosen = explicitId ?? candidates.find(isFree) ?? crypto.randomUUID();
    if (!explicitId) ledger.run("INSERT OR IGNORE INTO open_commands VALUES (?, ?)", chosen, print);
    return chosen;
  });
  let isOpen = false;
  afterPrinting.push((fault) => {
    // Herdr or the disk can fail after the text went out, and the error then asks for a repeat.
    if (!isOpen && fault?.kind !== "tool" && fault?.code !== "herdr_absent")
      ledger.run("DELETE FROM open_commands WHERE id = ?", id);
    release?.();
    forgetLock(lockOf(id));
  });
  const keepOpen = (): void => {
    isOpen = true;
  };
  return { id, key: `id:${id}`, keepOpen };
}
