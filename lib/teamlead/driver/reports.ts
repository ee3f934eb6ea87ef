import { REPORT_LIMIT, type Report, readReport } from "../../briefs/report.ts";
import { sameCommit } from "../../briefs/report-fields.ts";
import { readStart } from "../../cli/input.ts";
import { plain } from "../../cli/text.ts";
import type { Job } from "./job.ts";
import { type Assessment, gates } from "./state.ts";
import { relabelsOf, type Seat, type Stage } from "./tables.ts";

/** Why a report, with its worker's own labels, cannot be acted on. The gate would refuse it later. */
export function flawsOf(report: Report, seat: Seat, stage: Stage): string[] {
  if (!gates(seat)) return [];
  if (report.problems.length > 0) return report.problems;
  const { sha = "none", verdict, findings, unmet } = report;
  const isExplained = unmet.length > 0 || findings.some(({ label }) => label === "blocking");
  return [
    sha === "none" && "It names no commit",
    stage.kind === "verify" &&
      stage.sha &&
      !sameCommit(sha, stage.sha) &&
      `It is about ${sha}, not ${stage.sha}`,
    verdict === "fail" && !isExplained && "It says fail, but has no blocking finding",
  ].flatMap((flaw) => flaw || []);
}

export function readSeatReport({ crew }: Job, stage: Stage, seat: Seat): Assessment {
  const written = readReport(seat.report);
  const relabels = relabelsOf(crew.ledger, seat);
  const findings = written.findings.map((finding) => ({
    ...finding,
    label: relabels.find((each) => each.finding === finding.number)?.label ?? finding.label,
  }));
  const text = plain(new TextDecoder().decode(readStart(seat.report, REPORT_LIMIT)));
  const read = { report: { ...written, findings }, text };
  if (written.blocked) return { ...read, state: "question" };
  const flaws = flawsOf(written, seat, stage);
  return flaws.length > 0
    ? { ...read, state: "bad_report", reason: flaws.join(". ") }
    : { ...read, state: "reported" };
}
