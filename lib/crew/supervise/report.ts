import { inspectReport, type ReportFile } from "../../briefs/report-file.ts";
import { type Attempt, closeAttempt, latestAttempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";

/** A report on disk, newer than the brief that asked for it. */
export interface WrittenReport extends ReportFile {
  path: string;
  /** It ends in its closing line, or it was accepted without one and has not changed since. */
  whole: boolean;
}

export interface ExpectedReport {
  path: string;
  seal: string;
}

export function expectedBy(attempt: Attempt | undefined): ExpectedReport | undefined {
  return attempt?.report && attempt.seal ? { path: attempt.report, seal: attempt.seal } : undefined;
}

/** The one place that decides whether a report is whole. A brief that is still held can have no report yet. */
export function reportOf(
  attempt: Attempt | undefined,
  expected = expectedBy(attempt),
): WrittenReport | undefined {
  const file =
    expected && !attempt?.held && inspectReport(expected.path, expected.seal, attempt?.report_after);
  if (!file) return undefined;
  const wasAccepted = attempt?.state === "completed" && file.modifiedAt <= (attempt.closed_at ?? 0);
  return { ...file, path: expected.path, whole: file.sealed || wasAccepted };
}

/** Gives whether the attempt's report is whole, and records the attempt as completed if so. */
export function completeIfReported(ledger: Ledger, attempt: Attempt | undefined): boolean {
  const isWhole = reportOf(attempt)?.whole ?? false;
  if (isWhole) closeAttempt(ledger, attempt, "completed");
  return isWhole;
}

/** The worker's latest attempt, if that is open and its report is still to come. */
export function unfinishedAttempt(ledger: Ledger, worker: Worker): Attempt | undefined {
  const attempt = latestAttempt(ledger, worker);
  return attempt?.state === "open" && !reportOf(attempt)?.whole ? attempt : undefined;
}
