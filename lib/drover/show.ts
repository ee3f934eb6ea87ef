import { clip, fit, type Line, piece, type Tone } from "../board/line.ts";
import type { Command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import { asOnlooker } from "../crew/mod.ts";
import { findingsOfTask, type TaskFinding } from "../teamlead/driver/round-log.ts";
import { summaryOf, taskNamed, timelineOf } from "../teamlead/mod.ts";
import { aligned } from "../util/columns.ts";
import { span } from "../util/span.ts";
import { isoSeconds } from "../util/text.ts";
import { contextFor, openLedger } from "./context.ts";
import { costOfSeat, costOfTasks, costText } from "./cost.ts";
import { type ChangedFile, changedFiles, changeOfTask } from "./diff.ts";
import {
  beside,
  clockTime,
  counted,
  field,
  heading,
  outputWidth,
  paragraph,
  shortPath,
  shortShas,
} from "./print.ts";
import { layoutNow, markOf, needLines } from "./status/render.ts";
import { recordOf, taskNeed, taskRow } from "./status/rows.ts";
import { verb } from "./verb.ts";

const LISTED_FILES = 20;
const LABELS: Record<TaskFinding["label"], Tone> = {
  blocking: "red",
  unmet: "red",
  advisory: "dim",
  remark: "yellow",
};

const section = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? [[], heading(title), ...lines] : [];

function timelineLines(events: { at: number; text: string }[]): Line[] {
  const dayOf = (at: number | undefined): string => new Date(at ?? Date.now()).toDateString();
  return events.flatMap(({ at, text: what }, index) => [
    ...(dayOf(at) === dayOf(events[index - 1]?.at) ? [] : [[piece(`  ${dayOf(at)}`, "dim")]]),
    clip([piece(`  ${clockTime(at)}  `, "dim"), piece(shortShas(what))], outputWidth()),
  ]);
}

function findingLines({ label, by, text: finding, reason }: TaskFinding): Line[] {
  const relabelled = reason ? `\nRelabelled by the lead: ${reason}` : "";
  return beside(fit([piece(`  ${label}`, LABELS[label])], 12), shortShas(`${by}: ${finding}${relabelled}`));
}

function changeLines(files: ChangedFile[]): Line[] {
  const counts = ({ added, removed }: Omit<ChangedFile, "path">): Line =>
    added === null ? [piece("binary", "dim")] : [piece(`+${added}`, "green"), piece(` -${removed}`, "red")];
  const total = (side: "added" | "removed"): number =>
    files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  const line = (file: ChangedFile): Line => [piece("  "), ...fit(counts(file), 14), piece(file.path)];
  if (files.length <= 1) return files.map(line);
  const rest = files.length > LISTED_FILES ? `, of which ${files.length - LISTED_FILES} are not listed` : "";
  const all = {
    path: `in ${counted(files.length, "file")}${rest}`,
    added: total("added"),
    removed: total("removed"),
  };
  return [...files.slice(0, LISTED_FILES), all].map(line);
}

export const SHOW: Command = verb({
  name: "show",
  summary: "Show a task's timeline, findings, changes, time and cost",
  options: { task: positional(text("TASK", "The task's name, or its issue's number")) },
  async answer({ task: name }) {
    const ledger = openLedger();
    const task = taskNamed(ledger, name);
    const summary = summaryOf(ledger, task);
    const need = taskNeed(summary);
    const row = need ?? taskRow(summary);
    const { events, decisions, seats: records } = timelineOf(ledger, task);
    const context = contextFor(task);
    const findings = findingsOfTask({ ...context, crew: asOnlooker(context.crew) });
    const change = await changeOfTask(ledger, task);
    const files = change ? await changedFiles(change) : [];
    const cost = costOfTasks(ledger, [task.id]);
    const elapsed = (task.closed_at ?? Date.now()) - task.opened_at;
    const seats = records.map(({ role, agent, report, began, ended }) => ({
      ...{ role, agent, report },
      seconds: Math.round(((ended ?? Date.now()) - began) / 1000),
      cost: costOfSeat(ledger, report),
    }));
    const timed = <T extends { at: number }>(all: T[]): object[] =>
      all.map((each) => ({ ...each, at: isoSeconds(each.at) }));
    const json = {
      ...recordOf(row),
      ...{ text: task.issue, branch: task.branch, base: task.base, pr: task.pr_url, folder: task.folder },
      ...{ seconds: Math.round(elapsed / 1000), cost, seats, findings, files },
      timeline: timed(events),
      decisions: timed(
        decisions.map(({ kind, text: said, subject, at }) => ({ kind, text: said, subject, at })),
      ),
    };
    const seatTable = aligned(
      seats.map((seat) => [seat.role, seat.agent, span(1000 * seat.seconds), costText(seat.cost)]),
    );
    const lines = [
      ...beside([...markOf(row), piece(`${task.name}  `, "bold")], summary.title),
      ...field("State", row.says),
      ...field("Branch", `${task.branch}, for ${task.base} of ${shortPath(task.checkout)}`),
      ...(task.pr_url ? field("Pull", task.pr_url) : []),
      ...field(
        task.closed_at ? "Took" : "So far",
        `${span(elapsed)}${cost.briefs > 0 ? `, ${costText(cost)}` : ""}`,
      ),
      ...field("Reports", shortPath(task.folder)),
      ...section("Needs you", need ? needLines(need, layoutNow(), Number.POSITIVE_INFINITY) : []),
      // An approval holds for this text, so the person must be able to read all of it.
      ...section("The issue", task.unapproved ? paragraph(task.issue, 2) : []),
      ...section("Timeline", timelineLines(events)),
      ...section(
        "Decisions",
        decisions.flatMap(({ kind, text: said, subject }) =>
          beside(
            fit([piece(`  ${kind}`, "cyan")], 12),
            subject && kind !== "approval" ? `${subject.trim()}\n→ ${said}` : said,
          ),
        ),
      ),
      ...section("Findings", findings.flatMap(findingLines)),
      ...section("Changes", changeLines(files)),
      ...section(
        "Seats",
        seatTable.map((line) => [piece(`  ${line}`)]),
      ),
    ];
    return { json, lines };
  },
});
