import type { Reply } from "../../cli/command.ts";
import { afterPrinting } from "../../util/output.ts";
import { head, oneLine } from "../../util/text.ts";
import { linesFor } from "../weakened/answers.ts";
import { protectedPaths } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import { nextStep } from "./next-step.ts";
import { editedReports } from "./reports.ts";
import { exitOf, gates, markOf, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";

/** For all the reports of one result. A lead's shell tool may cut what is longer than 30,000. */
const REPORTS_CHARACTERS = 20_000;
const LISTED_FINDINGS = 20;

function describeSeat(view: SeatView, textLimit: number): object {
  const { seat, worker, state, report, text } = view;
  const findings = gates(seat) ? (report?.findings ?? []) : [];
  const isCut = textLimit > 0 && text !== undefined && text.length > textLimit;
  return {
    role: seat.role,
    mode: seat.mode,
    agent: worker.name,
    state,
    pane_id: /blocked|stalled|failed/.test(state) ? worker.pane_id : undefined,
    reason: view.reason,
    dialog: view.dialog,
    screen: view.screen,
    resets: view.limit?.resets,
    remedy: view.failure?.remedy,
    error: view.fault,
    report: text === undefined ? undefined : seat.report,
    verdict: report?.verdict,
    findings:
      findings.length === 0
        ? undefined
        : findings
            .slice(0, LISTED_FINDINGS)
            .map(
              ({ label, text: body }, at) =>
                `${seat.role}:${at + 1} [${label}] ${oneLine(body.slice(0, 80))}`,
            ),
    text: textLimit > 0 && text !== undefined ? head(text, textLimit) : undefined,
    cut: isCut ? "Read the rest of the report file before you go on" : undefined,
  };
}

export function describeTask(context: TaskContext, snapshot: TaskSnapshot, withText: boolean): object {
  const { task, stage, fixes, seats, release, sensitive } = snapshot;
  const edited = editedReports(context);
  const state = stateOf(snapshot);
  const reports = seats.filter(({ text }) => text !== undefined).length;
  const textLimit = withText ? Math.floor(REPORTS_CHARACTERS / Math.max(1, reports)) : 0;
  const isOpen = task.state === "open";
  return {
    task: task.name,
    state,
    stage: stage.kind,
    fix_rounds: fixes || undefined,
    branch: task.branch,
    sha: stage.kind === "build" ? undefined : stage.sha,
    pr: task.pr_url ?? undefined,
    commit: release?.merged?.commit,
    reason: isOpen ? release?.reason : undefined,
    weakened: sensitive?.weakened.length ? linesFor(sensitive.weakened) : undefined,
    protected: sensitive?.protected.length ? protectedPaths(sensitive) : undefined,
    edited: edited.length > 0 ? edited : undefined,
    seats: isOpen ? seats.map((view) => describeSeat(view, textLimit)) : undefined,
    ...context.remarks,
  };
}

/** The result of `start`, `wait` and `next`. Reports are given in full whenever the lead has to decide. */
export function replyWith(
  context: TaskContext,
  snapshot: TaskSnapshot,
  workingExit = exitOf("working"),
): Reply {
  const state = stateOf(snapshot);
  const needsLead = state !== "working";
  if (needsLead) {
    const shown = markOf(snapshot);
    afterPrinting.push(() => context.crew.ledger.update("driver_tasks", context.task, { shown }));
  }
  return {
    json: { ...describeTask(context, snapshot, needsLead), ...nextStep(context, snapshot) },
    exit: needsLead ? exitOf(state) : workingExit,
  };
}
