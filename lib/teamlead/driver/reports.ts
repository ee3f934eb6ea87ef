import { REPORT_LIMIT, type Report, readReport } from "../../briefs/report.ts";
import { readStart } from "../../util/input.ts";
import { plain } from "../../util/text.ts";
import { flawsOfForm } from "../gate/decision.ts";
import { relabelled } from "../gate/relabels.ts";
import type { TaskContext } from "./context.ts";
import { type Assessment, gates } from "./state.ts";
import type { Seat, Stage } from "./tables.ts";

/** Why a report, with its worker's own labels, cannot be acted on. The gate would refuse it later. */
function flawsOf(report: Report, seat: Seat, stage: Stage, branch: string): string[] {
  if (seat.role === "release" || !gates(seat)) return [];
  return flawsOfForm(seat.role, report, branch, (stage.kind === "verify" && stage.sha) || undefined);
}

export function readSeatReport({ crew, task }: TaskContext, stage: Stage, seat: Seat): Assessment {
  const written = readReport(seat.report);
  const findings = relabelled(crew.ledger, seat.report, written.findings);
  const text = plain(new TextDecoder().decode(readStart(seat.report, REPORT_LIMIT)));
  const read = { report: { ...written, findings }, text };
  if (written.blocked) return { ...read, state: "question" };
  const flaws = flawsOf(written, seat, stage, task.branch);
  return flaws.length > 0
    ? { ...read, state: "bad_report", reason: flaws.join(". ") }
    : { ...read, state: "reported" };
}
