import type { Pane } from "../../herdr/schemas.ts";
import { deliveryByKey } from "../../ledger/deliveries.ts";
import { inDoubtFor, type Message, queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { afterPrinting } from "../../util/output.ts";
import type { Crew } from "../crew.ts";
import { withPaneLock } from "./preflight.ts";

/** A lead's pane, as something that `sendMessage` and `drain` take. Keep its id: the record lasts. */
export function leadAsRecipient(
  crew: Crew,
  pane: Pick<Pane, "pane_id" | "terminal_id" | "agent">,
  name: string,
): Worker {
  const { ledger, herdr, workflow } = crew;
  const { pane_id, terminal_id } = pane;
  // A lead may restart its CLI, so it is known by its terminal alone.
  const current = { pane_id, kind: pane.agent ?? "unknown", pgid: null };
  return ledger.transaction(() => {
    const sql = "SELECT * FROM workers WHERE socket = ? AND terminal_id = ? AND origin = 'lead' AND name = ?";
    const known = ledger.get<Worker>(sql, herdr.socket, terminal_id, name);
    if (known) ledger.update("workers", known, current);
    const fixed = {
      socket: herdr.socket,
      terminal_id,
      name,
      lead: pane_id,
      workflow,
      created_at: Date.now(),
    };
    return known ?? ledger.insert<Worker>("workers", { ...current, ...fixed, origin: "lead" });
  });
}

/**
 * The messages for a lead's own command to print: those that wait, and those that it may have missed. One that
 * is half typed is left to the drain that finishes it.
 */
export async function unreadMail({ ledger }: Crew, lead: Worker): Promise<Message[]> {
  const unread = (): Message[] => [
    ...inDoubtFor(ledger, lead),
    ...queuedFor(ledger, lead).filter(({ key }) => !deliveryByKey(ledger, lead, key)?.entered),
  ];
  return unread().length > 0 ? await withPaneLock(lead, async () => unread()) : [];
}

/** Call it for what this command prints. An unconfirmed message keeps its state, since it may yet need its Enter. */
export function printsMessages({ ledger }: Crew, messages: Message[]): void {
  afterPrinting.push(() => {
    for (const message of messages) {
      if (message.state !== "queued") ledger.update("messages", message, { told: 1 });
      else ledger.updateIf("messages", message, { state: "queued" }, { state: "delivered" });
    }
  });
}
