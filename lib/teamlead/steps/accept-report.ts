import { statesFailure } from "../../briefs/report.ts";
import { type Crew, observe } from "../../crew/mod.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { until } from "../../util/until.ts";
import { noteJudgeReported } from "../gate/authors.ts";
import { type CurrentReport, currentReport } from "../reports/current.ts";
import { type Flaws, flawsOf, GATED_ROLES, NO_FLAWS, sentencesFor } from "../reports/flaws.ts";
import { canSendBack, sendBack } from "../reports/send-back.ts";
import { briefText, storeAccepted } from "../reports/store.ts";
import { listedIn } from "../weakened/answers.ts";
import { checkoutNamedIn } from "./assignment.ts";

/** What became of a whole report. */
export interface Acceptance {
  /** Why the gate would refuse it. */
  problems?: string[];
  edited?: string;
  /** Its author is correcting it, or could be asked to. */
  question?: "open" | "possible";
}

/** A worker seals its report a moment before its turn ends. */
export const TURN_END_MS = 10_000;

/** Only a report that can gate a release has to be in the form. */
function flawsFor({ role: briefed, branch }: Attempt, brief: string, report: CurrentReport): Flaws {
  const role = GATED_ROLES.find((each) => each === briefed);
  const isPreparation = role !== "developer" && /^- Phase: 1$/m.test(brief);
  if (!role || !branch || isPreparation || report.blocked) return NO_FLAWS;
  const commit = role === "developer" ? undefined : /^- SHA: `(\w+)`$/m.exec(brief)?.[1]?.toLowerCase();
  return flawsOf({ role, branch, commit, weakened: listedIn(brief) }, report);
}

/** Freezes the attempt's whole report if it is sound. With `asks`, it sends a flawed one back to its author. */
export async function acceptReport(
  crew: Crew,
  worker: Worker,
  attempt: Attempt,
  asks: boolean,
): Promise<Acceptance> {
  const { ledger } = crew;
  const brief = briefText(ledger, attempt);
  const read = (): [CurrentReport, Flaws] => {
    const report = currentReport(ledger, attempt.report ?? "", attempt);
    return [report, flawsFor(attempt, brief, report)];
  };
  let [report, flaws] = read();
  // A correction may be saved in several steps, and a question can only be typed once the turn is over.
  if (!report.isAccepted && (report.returns > 0 || (asks && sentencesFor(flaws).length > 0))) {
    const isAtRest = async (): Promise<boolean> => !(await observe(crew, worker))?.view.working;
    if (!(await until(TURN_END_MS, isAtRest))) return { question: "open" };
    [report, flaws] = read();
  }
  const sentences = sentencesFor(flaws);
  const problems = sentences.length > 0 ? sentences : undefined;
  if (report.isAccepted) return { problems, edited: report.edit };
  const checkout = checkoutNamedIn(brief);
  if (checkout) await noteJudgeReported(ledger, checkout, attempt);
  // A brief of the lead's own may never have asked for the form. Its report is the gate's to judge.
  if (problems && !report.role && !report.verdict && !/verdict/i.test(brief)) return {};
  const canAsk = problems !== undefined && canSendBack(ledger, worker, attempt, report);
  if (canAsk && asks) {
    await sendBack(crew, worker, attempt, report, flaws);
    return { question: "open" };
  }
  // A failure is frozen even when it is malformed, so that nobody can edit it into a pass.
  const accepted = !report.blocked && (!problems || (report.verdict === "fail" && statesFailure(report)));
  if (accepted) storeAccepted(ledger, attempt, report.text);
  return { problems, question: canAsk && !accepted ? "possible" : undefined };
}
