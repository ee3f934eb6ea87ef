import { join } from "node:path";
import { reportOf } from "../../crew/mod.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { writeWhole } from "../../util/files.ts";
import { span } from "../../util/span.ts";
import { isoSeconds, oneLine } from "../../util/text.ts";
import type { ReleaseStatus } from "../release/release.ts";
import { briefedAttempt } from "../reports/store.ts";
import { decisionsOf, decisionsText } from "../steering/decisions.ts";
import { weakenedSection } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import { viewOf } from "./evidence.ts";
import { editedReports } from "./reports.ts";
import type { SeatView } from "./state.ts";
import { type Stage, seatsOf, stagesOf } from "./tables.ts";

function quotaOf({ seat: { headroom_before: before, headroom_after: after } }: SeatView): string {
  if (before === null || after === null) return "unknown";
  return after > before ? "reset meanwhile" : `${Math.round(before - after)}% (${Math.round(after)}% left)`;
}

function row(ledger: Ledger, stage: Stage, view: SeatView, isReplaced: boolean): string {
  const { seat, worker, attempt, report } = view;
  const end = attempt && (reportOf(attempt)?.modifiedAt ?? attempt.closed_at);
  const outcome = report ? (report.verdict ?? "no verdict") : attempt ? "no report" : "not briefed";
  const cells = [
    stage.kind,
    `${seat.role} (${seat.mode})`,
    worker ? `${worker.name} (${worker.kind})` : "",
    isReplaced ? `${outcome}, replaced` : outcome,
    attempt && end ? span(end - briefedAttempt(ledger, attempt).opened_at) : "",
    attempt ? quotaOf(view) : "",
    report ? seat.report : "",
  ];
  return `| ${cells.join(" | ")} |`;
}

export interface TaskFinding {
  label: "blocking" | "advisory" | "unmet" | "remark";
  /** A role and the commit that it judged, the gate, or a reviewer of the pull request. */
  by: string;
  text: string;
  /** Why the lead gave it this label. */
  reason?: string;
}

function findingsIn({ seat, report }: SeatView): TaskFinding[] {
  const by = `${seat.role}${report?.sha && report.sha !== "none" ? ` at ${report.sha.slice(0, 7)}` : ""}`;
  return [
    ...(report?.findings ?? []).map(({ label, text, reason }) => ({ label, by, text, reason })),
    ...(report?.unmet ?? []).map((text) => ({ label: "unmet" as const, by, text })),
  ];
}

/** What the gate and the pull request's reviewers found. */
function stageFindings({ kind, hold, advisories }: Stage): TaskFinding[] {
  const { state, reason = "", remarks } = JSON.parse(hold ?? "{}") as Partial<ReleaseStatus>;
  if (remarks)
    return remarks.map(({ author, body }) => ({
      label: "remark",
      by: `@${oneLine(author)}`,
      text: oneLine(body),
    }));
  const fromBots = kind === "release" ? [...(advisories ?? "").matchAll(/^- From (@.*?): (.*)/gm)] : [];
  return [
    ...(state === "repair" || state === "gate_shut"
      ? [{ label: "blocking" as const, by: "gate", text: reason }]
      : []),
    ...fromBots.map(([, by = "", text = ""]) => ({ label: "advisory" as const, by, text })),
  ];
}

/** All that has been found in a task, oldest first. */
export function findingsOfTask(context: TaskContext): TaskFinding[] {
  const { task, crew } = context;
  const seats = seatsOf(crew.ledger, task);
  return stagesOf(crew.ledger, task).flatMap((stage) => [
    ...seats.flatMap((seat) => (seat.stage_id === stage.id ? findingsIn(viewOf(context, stage, seat)) : [])),
    ...stageFindings(stage),
  ]);
}

function findingLine({ label, by, text, reason }: TaskFinding): string {
  return `- [${label}] ${by}: ${text}${reason ? `\n  Relabelled ${label} by the lead: ${reason}` : ""}`;
}

/** Writes the log from the ledger and the reports. Gives its path, and how many findings it holds. */
export function writeRoundLog(context: TaskContext, outcome: string): { log: string; findings: number } {
  const { task, crew } = context;
  const seats = seatsOf(crew.ledger, task);
  const isReplaced = (id: number): boolean => seats.some(({ replaces }) => replaces === id);
  const rows = stagesOf(crew.ledger, task).flatMap((stage) =>
    seats
      .filter(({ stage_id }) => stage_id === stage.id)
      .map((seat) => row(crew.ledger, stage, viewOf(context, stage, seat), isReplaced(seat.id))),
  );
  const findings = findingsOfTask(context).map(findingLine);
  const weakened = weakenedSection(crew.ledger, task.checkout, stagesOf(crew.ledger, task).at(-1)?.sha);
  const decisions = decisionsText(decisionsOf(crew.ledger, task));
  const edited = editedReports(context);
  const lines = [
    `# Round log: ${task.name}`,
    "",
    `- Repository: ${task.slug}, branch \`${task.branch}\``,
    `- Outcome: ${outcome}`,
    `- Started: ${isoSeconds(task.opened_at)}, and took ${span((task.closed_at ?? Date.now()) - task.opened_at)}`,
    "",
    "## Assignments",
    "",
    "| Stage | Seat | Worker | Result | Time | Quota used | Report |",
    "|---|---|---|---|---|---|---|",
    ...rows,
    "",
    "## Findings",
    "",
    findings.join("\n") || "None.",
    ...(decisions ? ["", "## Decisions", "", decisions] : []),
    ...(weakened ? ["", weakened] : []),
    ...(edited.length > 0 ? ["", "## Edited reports", "", ...edited.map((each) => `- ${each}`)] : []),
  ];
  const log = join(task.folder, "round-log.md");
  writeWhole(log, `${lines.join("\n")}\n`);
  return { log, findings: findings.length };
}
