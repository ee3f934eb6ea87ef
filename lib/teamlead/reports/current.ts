import { freeze, frozenPath } from "../../briefs/freeze.ts";
import { parseReport, type Report, readReport, statesFailure } from "../../briefs/report.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { stateDir } from "../../util/paths.ts";
import { head, oneLine } from "../../util/text.ts";
import { DRIVER } from "../driver/tables.ts";
import { acceptedText, returnedBefore } from "./store.ts";

/** A report as it counts now: frozen if it was accepted, and without the doubts that its author has settled. */
export interface CurrentReport extends Report {
  text: string;
  isAccepted: boolean;
  /** How often it has been sent back. */
  returns: number;
  /** Says that the file no longer holds the accepted text. */
  edit?: string;
}

const isPlainFailure = (report: Report): boolean =>
  report.verdict === "fail" && statesFailure(report) && report.blocked === undefined;

/** Whether the task has gone on to a later stage. Such a report counts as accepted, which format 1 did not record. */
function wasActedOn(ledger: Ledger, { branch, report }: Attempt): boolean {
  const sql = `SELECT 1 FROM driver_tasks CROSS JOIN driver_seats CROSS JOIN driver_stages
    WHERE branch = ? AND driver_seats.task_id = driver_tasks.id AND report = ?
      AND driver_stages.task_id = driver_tasks.id AND driver_stages.id > stage_id`;
  return ledger.use(DRIVER).get(sql, branch, report) !== undefined;
}

function frozen(path: string, text: string, returns: number): CurrentReport {
  const report = { ...parseReport(text), doubts: [], text, isAccepted: true, returns };
  const file = readReport(path);
  if (file.text === text) return report;
  const copy = frozenPath(stateDir("reports"), "accepted", text);
  freeze(copy, text);
  const edit = `${path} was ${file.text ? "edited" : "emptied or removed"} after it was accepted. The accepted text stands, and is in ${copy}`;
  // An edit cannot turn an accepted failure into a pass, but an edit that withdraws a pass does stop the merge.
  const isWithdrawn = !statesFailure(report) && (statesFailure(file) || file.verdict === "fail");
  const withdrawn = `It was accepted as a pass, and ${path} has since been edited to say that it fails`;
  return { ...report, edit, problems: isWithdrawn ? [withdrawn] : report.problems };
}

export function currentReport(ledger: Ledger, path: string, attempt: Attempt | undefined): CurrentReport {
  const earlier = returnedBefore(ledger, attempt);
  const accepted = acceptedText(ledger, attempt);
  if (accepted !== undefined) return frozen(path, accepted, earlier.length);
  const file = readReport(path);
  const versions = earlier.map(({ text }) => parseReport(text));
  const asked = new Set(
    file.isConfirmed ? versions.flatMap(({ doubts }) => doubts.map(({ text }) => text)) : [],
  );
  const open = file.doubts.filter(({ text }) => !asked.has(text));
  // A report is sent back only for its form, so the corrected version may not drop a failure.
  const failure = statesFailure(file) ? undefined : versions.find(isPlainFailure);
  const dropped = failure?.findings.find(({ label }) => label === "blocking")?.text ?? failure?.unmet[0];
  const restore = `Before it was sent back, it failed the change for "${oneLine(head(dropped ?? "", 200))}". Put that back, with its label`;
  return {
    ...file,
    problems: failure ? [...file.problems, restore] : file.problems,
    doubts: open.length > 0 && attempt && wasActedOn(ledger, attempt) ? [] : open,
    isAccepted: false,
    returns: earlier.length,
  };
}
