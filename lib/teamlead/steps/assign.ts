import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { type Brief, type BriefOptions, type BriefResult, briefWorker, type Crew } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import { oneLine } from "../../util/text.ts";

export interface Assigned extends BriefResult {
  /** Null when no turn began, or Herdr would not take the label. */
  label: string | null;
}

export const CLEAR_MS = 60_000;

export function paneLabel(settings: Settings, agent: string, { role, task }: Brief): string {
  const work = [role, task && `#${task.replace(/^#+/, "")}`].filter(Boolean).join(" ");
  const model = settings.agents.find(({ name }) => name === agent)?.model_label;
  return oneLine([work, model].filter(Boolean).join(" · "));
}

/**
 * Clears one worker, hands it its brief and labels its pane. Safe to kill and repeat. It throws only while
 * the brief is provably unsent. Pass `clear: undefined` to keep the worker's context.
 */
export async function assign(
  crew: Crew,
  worker: Worker,
  brief: Brief,
  options: BriefOptions = {},
): Promise<Assigned> {
  if (brief.report) mkdirSync(dirname(brief.report), { recursive: true });
  const handed = await briefWorker(crew, worker, brief, { clear: { deadlineMs: CLEAR_MS }, ...options });
  if (!handed.attempt.started_at) return { ...handed, label: null };
  const label = paneLabel(crew.settings, worker.name, brief);
  const failure = await caught(() => crew.herdr.label("pane", worker.pane_id, label));
  if (failure instanceof Fault)
    warn(`${worker.name} has its brief, but its pane has no label: ${failure.message}`);
  return { ...handed, label: failure ? null : label };
}
