import { join } from "node:path";
import type { Reply } from "../../cli/command.ts";
import { workerById } from "../../ledger/workers.ts";
import { writeWhole } from "../../util/files.ts";
import { afterPrinting } from "../../util/output.ts";
import { head, oneLine } from "../../util/text.ts";
import { linesFor } from "../weakened/answers.ts";
import { protectedPaths } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import { openNeed, reasonOf } from "./needs.ts";
import { nextStep } from "./next-step.ts";
import { editedReports } from "./reports.ts";
import { exitOf, gates, isUnderWay, markOf, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";
import { seatsOf, type Task } from "./tables.ts";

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
    agent: worker?.name,
    state,
    pane_id: /blocked|stalled|failed/.test(state) ? worker?.pane_id : undefined,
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

/** Saves the issue's full text and gives the path. A result may cut the text, and the operator approves all of it. */
function wholeIssue({ folder, issue }: Task): string {
  const path = join(folder, "issue.md");
  writeWhole(path, `${issue}\n`);
  return path;
}

/** The task may have left that seat's stage by now. */
function holderOf({ crew: { ledger }, task }: TaskContext, seat: number): string | undefined {
  return workerById(ledger, seatsOf(ledger, task).find(({ id }) => id === seat)?.worker_id ?? null)?.name;
}

export function describeTask(context: TaskContext, snapshot: TaskSnapshot, textCharacters: number): object {
  const { task, stage, fixes, seats, release, sensitive } = snapshot;
  const edited = editedReports(context);
  const state = stateOf(snapshot);
  const reports = seats.filter(({ text }) => text !== undefined).length;
  const textLimit = Math.floor(textCharacters / Math.max(1, reports));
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
    reason: isOpen ? reasonOf(snapshot) : undefined,
    issue: task.unapproved && textCharacters > 0 ? head(task.issue, textCharacters) : undefined,
    issue_file:
      task.unapproved && textCharacters > 0 && task.issue.length > textCharacters
        ? wholeIssue(task)
        : undefined,
    weakened: sensitive?.weakened.length ? linesFor(sensitive.weakened) : undefined,
    protected: sensitive?.protected.length ? protectedPaths(sensitive) : undefined,
    edited: edited.length > 0 ? edited : undefined,
    seats: isOpen ? seats.map((view) => describeSeat(view, textLimit)) : undefined,
    ...context.remarks,
    handed_on: context.remarks.handed_on?.map(({ seat, ...each }) => ({
      ...each,
      to: holderOf(context, seat),
    })),
  };
}

/** After printing, records what the lead was shown. Decisions apply only to that, and a need is not returned twice. */
function markShown({ crew, task }: TaskContext, snapshot: TaskSnapshot): void {
  const [shown, need] = [markOf(snapshot), openNeed(crew.ledger, task)];
  afterPrinting.push(() => {
    crew.ledger.update("driver_tasks", task, { shown });
    if (need) crew.ledger.update("driver_needs", need, { shown: 1 });
  });
}

/** One of the `count` tasks that a result shows for the lead to act on, with the command that does. */
export function describeNeed(context: TaskContext, snapshot: TaskSnapshot, count = 1): object {
  markShown(context, snapshot);
  return { ...describeTask(context, snapshot, REPORTS_CHARACTERS / count), ...nextStep(context, snapshot) };
}

/** The result of the verbs that drive one task. Reports are given in full whenever the lead has to decide. */
export function replyWith(
  context: TaskContext,
  snapshot: TaskSnapshot,
  workingExit = exitOf("working"),
): Reply {
  const state = stateOf(snapshot);
  if (snapshot.fault) throw snapshot.fault;
  if (!isUnderWay(state)) return { json: describeNeed(context, snapshot), exit: exitOf(state) };
  return {
    json: { ...describeTask(context, snapshot, 0), ...nextStep(context, snapshot) },
    exit: workingExit,
  };
}
