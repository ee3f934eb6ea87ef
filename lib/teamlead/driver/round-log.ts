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

function findingLines({ seat, report }: SeatView): string[] {
  const at = report?.sha && report.sha !== "none" ? ` at ${report.sha.slice(0, 7)}` : "";
  const findings = (report?.findings ?? []).map(({ label, text, reason }) => {
    return `- [${label}] ${seat.role}${at}: ${text}${reason ? `\n  Relabelled ${label} by the lead: ${reason}` : ""}`;
  });
  return [...findings, ...(report?.unmet ?? []).map((text) => `- [unmet] ${seat.role}${at}: ${text}`)];
}

/** What the gate and the pull request's reviewers found. */
function stageLines({ kind, hold, advisories }: Stage): string[] {
  const { state, reason, remarks } = JSON.parse(hold ?? "{}") as Partial<ReleaseStatus>;
  if (remarks) return remarks.map(({ author, body }) => `- [remark] @${oneLine(author)}: ${oneLine(body)}`);
  const fromBots = kind === "release" ? (advisories?.match(/^- From @.*/gm) ?? []) : [];
  return [
    ...(state === "repair" || state === "gate_shut" ? [`- [blocking] gate: ${reason}`] : []),
    ...fromBots.map((line) => line.replace("- From", "- [advisory]")),
  ];
}

/** Writes the log from the ledger and the reports. Gives its path, and how many findings it holds. */
export function writeRoundLog(context: TaskContext, outcome: string): { log: string; findings: number } {
  const { task, crew } = context;
  const seats = seatsOf(crew.ledger, task);
  const parts = stagesOf(crew.ledger, task).map((stage) => {
    const views = seats
      .filter(({ stage_id }) => stage_id === stage.id)
      .map((seat) => viewOf(context, stage, seat));
    return {
      rows: views.map((view) =>
        row(
          crew.ledger,
          stage,
          view,
          seats.some(({ replaces }) => replaces === view.seat.id),
        ),
      ),
      findings: [...views.flatMap(findingLines), ...stageLines(stage)],
    };
  });
  const findings = parts.flatMap((part) => part.findings);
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
    ...parts.flatMap((part) => part.rows),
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
