import { dirname } from "node:path";
import { frozenPath } from "../../briefs/freeze.ts";
import { pointerTo } from "../../briefs/pointer.ts";
import { fill } from "../../briefs/template.ts";
import { briefWorker, type Crew, deliverBrief, withPaneLock } from "../../crew/mod.ts";
import { type Attempt, latestAttempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { CurrentReport } from "./current.ts";
import type { Flaws } from "./flaws.ts";
import TEMPLATE from "./question.md" with { type: "text" };
import { briefedAttempt, returnedBefore, storeReturned } from "./store.ts";

const MOST_RETURNS = 2;
/** A report with more flaws than this has to be written afresh anyway. */
const FLAWS_LISTED = 60;

/** Whether the report can go back to an author who still has the context that it was written in. */
export function canSendBack(
  ledger: Ledger,
  worker: Worker,
  attempt: Attempt,
  report: CurrentReport,
): boolean {
  const hasContext = !worker.retired_at && latestAttempt(ledger, worker)?.id === attempt.id;
  return hasContext && !report.isAccepted && report.returns < MOST_RETURNS;
}

const listOf = (sentences: string[]): string =>
  sentences
    .slice(0, FLAWS_LISTED)
    .map((sentence) => `- ${sentence}.`)
    .join("\n");

/**
 * Asks the author to correct its report, without clearing it. The question is a new attempt with the same report
 * path, so it is delivered and waited for like any brief. Safe to kill and repeat.
 */
export async function sendBack(
  crew: Crew,
  worker: Worker,
  attempt: Attempt,
  report: CurrentReport,
  flaws: Flaws,
): Promise<void> {
  const { ledger } = crew;
  const { id, brief, role, task, branch, seal } = briefedAttempt(ledger, attempt);
  const path = attempt.report ?? "";
  const { text: content } = fill(TEMPLATE, {
    // The number makes each question's text unique, so that it is not taken for a repeat.
    NUMBER: `${id}.${report.returns + 1}`,
    REPORT: path,
    BRIEF: brief ?? "",
    PROBLEMS: listOf(flaws.problems),
    DOUBTS: listOf(flaws.doubts),
    SEAL: seal ?? "",
  });
  const file = frozenPath(dirname(brief ?? path), "question", content);
  storeReturned(ledger, content, { attempt_id: attempt.id, text: report.text });
  const line = pointerTo(file, "Your report needs a correction.");
  const fields = { report: path, seal: seal ?? undefined, role: role ?? undefined, task: task ?? undefined };
  await briefWorker(crew, worker, { content, path: file, line, ...fields, branch: branch ?? undefined }, {});
}

/** Takes up a question that a killed command recorded, and may not have typed or entered. */
export async function resumeQuestion(
  crew: Crew,
  worker: Worker,
  attempt: Attempt | undefined,
): Promise<void> {
  if (attempt?.state === "open" && !attempt.started_at && returnedBefore(crew.ledger, attempt).length > 0)
    await withPaneLock(worker, () => deliverBrief(crew, worker, attempt, {}));
}
