import type { Pane } from "../../herdr/schemas.ts";
import { deliveryByKey } from "../../ledger/deliveries.ts";
import { inDoubtFor, type Message, queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { afterPrinting } from "../../util/output.ts";
import type { Crew } from "../crew.ts";
import { withPaneLock } from "./preflight.ts";

/** Records a lead's pane as a `workers` row, so that messages can be queued for it and typed like any others. */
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
 * A lead's messages that its own command should print: queued ones, and ones that were typed but not confirmed. A
 * queued one that has already had its Enter is left for `drainQueue` to settle.
 */
export async function unreadMail({ ledger }: Crew, lead: Worker): Promise<Message[]> {
  const unread = (): Message[] => [
    ...inDoubtFor(ledger, lead),
    ...queuedFor(ledger, lead).filter(({ key }) => !deliveryByKey(ledger, lead, key)?.entered),
  ];
  return unread().length > 0 ? await withPaneLock(lead, async () => unread()) : [];
}

/** Marks these messages as seen once the result is printed. An unconfirmed one stays so, as it may still need Enter. */
export function markSeenAfterPrinting({ ledger }: Crew, messages: Message[]): void {
  afterPrinting.push(() => {
    for (const message of messages) {
      if (message.state !== "queued") ledger.update("messages", message, { told: 1 });
      else ledger.updateIf("messages", message, { state: "queued" }, { state: "delivered" });
    }
  });
}
