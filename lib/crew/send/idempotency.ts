import { forgetLock, tryLock } from "../../ledger/lock.ts";
import { afterPrinting } from "../../util/output.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";

export interface CommandIdentity {
  /** Printed as `--id` in a `next` command, so that running that counts as a repeat. */
  id: string;
  /** The key for this command's deliveries and launches. */
  key: string;
  /** Call it when a delivery ended unconfirmed. Running the same command again then counts as a repeat. */
  keepOpen(): void;
}

const lockOf = (id: string): string => `command ${id}`;

/**
 * Gives this command an id, so that a repeat sends nothing twice. Two commands are identical if their `words` are.
 * This one repeats an identical earlier one if that died before printing its result, was cut short by a failing
 * tool, or ended unconfirmed.
 */
export function identifyCommand(
  crew: Crew,
  words: string[],
  explicitId: string | undefined,
): CommandIdentity {
  const { ledger } = crew;
  const fingerprint = digest(crew.herdr.socket, crew.caller ?? "", crew.workflow, ...words);
  let release: (() => void) | undefined;
  const id = ledger.transaction(() => {
    const open = ledger.all<{ id: string }>("SELECT id FROM open_commands WHERE digest = ?", fingerprint);
    const candidates = [...open.map((row) => row.id), crypto.randomUUID().slice(0, 13)];
    // An identical command that still holds its lock is running right now, so this is a second one and no repeat.
    const isFree = (each: string): boolean => {
      release = tryLock(lockOf(each));
      return release !== undefined;
    };
    const chosen = explicitId ?? candidates.find(isFree) ?? crypto.randomUUID();
    if (!explicitId) ledger.run("INSERT OR IGNORE INTO open_commands VALUES (?, ?)", chosen, fingerprint);
    return chosen;
  });
  let isOpen = false;
  afterPrinting.push((fault) => {
    // After a failure of Herdr or the disk the text may have gone out, so the record stays for the repeat to find.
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
