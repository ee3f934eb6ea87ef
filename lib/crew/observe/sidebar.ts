import type { Pane } from "../../herdr/schemas.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught } from "../../util/fault.ts";
import { oneLine } from "../../util/text.ts";
import type { Crew } from "../crew.ts";

/** Short enough that Herdr, which keeps 80 characters, gives both back as they were sent. */
const LABEL_CHARACTERS = 36;

const label = (text: string): string => [...oneLine(text)].slice(0, LABEL_CHARACTERS).join("").trim();

/**
 * Keeps a worker's task and stage in Herdr's sidebar while it has an open brief. They stand in place of its name,
 * and are also the tokens `$task` and `$stage`. Herdr forgets them at a restart, so every look checks them.
 */
export async function updateSidebar({ herdr, ledger }: Crew, worker: Worker, pane: Pane): Promise<void> {
  const attempt = worker.retired_at ? undefined : latestAttempt(ledger, worker);
  const isOpen = attempt?.state === "open";
  const task = (isOpen && label(worker.task ?? worker.name)) || null;
  const stage = (isOpen && label(attempt.stage ?? worker.role ?? "")) || null;
  if (task === (pane.tokens?.task ?? null) && stage === (pane.tokens?.stage ?? null)) return;
  const shown = task
    ? { display_agent: [stage, task].filter(Boolean).join(" · ") }
    : { clear_display_agent: true };
  const params = { pane_id: pane.pane_id, source: "drover", tokens: { task, stage }, ...shown };
  // It is only for show.
  await caught(() => herdr.send("pane.report_metadata", params));
}
