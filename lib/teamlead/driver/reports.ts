import { observe } from "../../crew/mod.ts";
import { type Attempt, attemptForReport } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { noteJudgeReported } from "../gate/authors.ts";
import { relabelled } from "../gate/relabels.ts";
import { type CurrentReport, currentReport } from "../reports/current.ts";
import { type Flaws, flawsOf, NO_FLAWS, sentencesFor } from "../reports/flaws.ts";
import { canSendBack, sendBack } from "../reports/send-back.ts";
import { acceptedText, storeAccepted } from "../reports/store.ts";
import { sensitiveAt } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import { type Assessment, gates, type SeatedView, type TaskSnapshot } from "./state.ts";
import { type Seat, type Stage, seatsOf } from "./tables.ts";

/** A seat whose worker has handed in a report. */
interface Reported {
  seat: Seat;
  worker: Worker;
  attempt: Attempt;
  /** Its worker was asked to correct the report, and came to rest without doing so. */
  isUnanswered?: boolean;
}

const UNANSWERED = "It was sent back, and has not been saved again with its closing line last";

function read(
  { crew, task }: TaskContext,
  stage: Stage,
  { seat, attempt, isUnanswered }: Reported,
): [CurrentReport, Flaws] {
  const report = currentReport(crew.ledger, seat.report, attempt);
  const { role } = seat;
  if (stage.kind === "release" || !gates(seat) || (report.blocked && !report.isAccepted && !isUnanswered))
    return [report, NO_FLAWS];
  const commit = (stage.kind === "verify" && stage.sha) || undefined;
  // An accepted report is not checked against the weakened tests again here. The gate does that, with the current list.
  const { weakened } = sensitiveAt(crew.ledger, task.checkout, report.isAccepted ? undefined : commit);
  const flaws = flawsOf({ role, branch: task.branch, commit, weakened }, report);
  return [report, isUnanswered ? { ...flaws, problems: [UNANSWERED, ...flaws.problems] } : flaws];
}

/** What a seat's report comes to. It changes nothing: `acceptReports` and `takeReport` do. */
export function assessReport(context: TaskContext, stage: Stage, reported: Reported): Assessment {
  const { ledger } = context.crew;
  const { seat, worker, attempt, isUnanswered } = reported;
  const [written, flaws] = read(context, stage, reported);
  const findings = relabelled(ledger, seat.report, written.findings);
  const shown = { report: { ...written, findings }, text: written.text };
  const reason = sentencesFor(flaws).join(". ");
  const due = { state: "waiting", reportDue: isUnanswered ? "unanswered" : "written" } as const;
  if (reason && canSendBack(ledger, worker, attempt, written))
    return { ...due, reason: `Its report is going back to it: ${reason}` };
  if (reason) return { ...shown, state: "bad_report", reason };
  if (written.blocked) return { ...shown, state: "question" };
  // A correction may be saved in several steps, each of which leaves the closing line in place.
  if (written.returns > 0 && !written.isAccepted) return { ...due, reason: "It is correcting its report" };
  return { ...shown, state: "reported" };
}

async function accept({ crew, task }: TaskContext, attempt: Attempt, text: string): Promise<void> {
  if (!task.read_only) await noteJudgeReported(crew.ledger, task.checkout, attempt);
  storeAccepted(crew.ledger, attempt, text);
}

/** Freezes the reports that the snapshot counts as in, each with the text that it read. */
export async function acceptReports(context: TaskContext, { seats }: TaskSnapshot): Promise<void> {
  for (const { state, attempt, text = "" } of seats) {
    const isNew = state === "reported" && attempt && acceptedText(context.crew.ledger, attempt) === undefined;
    if (isNew && text) await accept(context, attempt, text);
  }
}

/** Sends a flawed report back, or accepts a corrected one. Either waits for the end of the worker's turn. */
export async function takeReport(context: TaskContext, stage: Stage, view: SeatedView): Promise<void> {
  const { crew, task } = context;
  const { seat, worker, attempt, reportDue } = view;
  if (!attempt) return;
  if ((await observe(crew, worker))?.view.working)
    throw new Fault("agent_busy", view.reason ?? `${worker.name} is still in its turn`);
  const [report, flaws] = read(context, stage, {
    seat,
    worker,
    attempt,
    isUnanswered: reportDue === "unanswered",
  });
  const isFlawed = sentencesFor(flaws).length > 0;
  if (!isFlawed && !report.blocked) await accept(context, attempt, report.text);
  if (!isFlawed || !canSendBack(crew.ledger, worker, attempt, report)) return;
  if (!task.read_only) await noteJudgeReported(crew.ledger, task.checkout, attempt);
  await sendBack(crew, worker, attempt, report, flaws);
}

/** A sentence for each of the task's accepted reports whose file has changed since. */
export function editedReports({ crew, task }: TaskContext): string[] {
  return seatsOf(crew.ledger, task).flatMap(({ report }) => {
    const attempt = attemptForReport(crew.ledger, report);
    const isAccepted = acceptedText(crew.ledger, attempt) !== undefined;
    return (isAccepted && currentReport(crew.ledger, report, attempt).edit) || [];
  });
}
