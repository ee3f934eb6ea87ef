import type { Pane } from "../herdr/schemas.ts";
import { deliveryByKey } from "../ledger/deliveries.ts";
import { type Message, queuedFor } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { withKeyboard } from "./ready.ts";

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
 * The messages that wait for a lead, for its own command to print. Call `markRead` once they are printed.
 * One that is half typed is left to the drain that finishes it.
 */
export async function unreadMail(
  crew: Crew,
  lead: Worker,
): Promise<{ messages: Message[]; markRead(): void }> {
  const { ledger } = crew;
  const waiting = (): Message[] =>
    queuedFor(ledger, lead).filter(({ key }) => !deliveryByKey(ledger, lead, key)?.entered);
  const messages = waiting().length > 0 ? await withKeyboard(lead, async () => waiting()) : [];
  const markRead = (): void => {
    for (const message of messages) ledger.update("messages", message, { state: "delivered" });
  };
  return { messages, markRead };
}
