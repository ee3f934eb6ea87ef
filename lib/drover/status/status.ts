import { type Line, piece, widthOf } from "../../board/line.ts";
import type { Command } from "../../cli/command.ts";
import { count, optional } from "../../cli/options.ts";
import { openLedger } from "../context.ts";
import { type Cost, costByDay, costText } from "../cost.ts";
import { commandLine, heading, outputHeight } from "../print.ts";
import { verb } from "../verb.ts";
import { type Overview, takeOverview } from "./overview.ts";
import { type Layout, layoutNow, needsWithin, tableOf, within } from "./render.ts";
import { type Row, recordOf } from "./rows.ts";

const DAYS = 7;
const LATEST_DONE = 10;
/** What a section keeps when the screen is short: its heading, a blank line and two rows. */
const LEAST_ROWS = 4;

function dayName(day: string): string {
  const date = new Date(`${day}T12:00`);
  return date.toDateString() === new Date().toDateString() ? "Today" : date.toDateString().slice(0, 3);
}

/** As many of the days as fit on one line. */
function costLine(days: (Cost & { day: string })[], width: number): Line[] {
  const line: Line = [];
  for (const day of days) {
    const entry = [piece(`${line.length > 0 ? " · " : ""}${dayName(day.day)} `, "dim"), piece(costText(day))];
    if (widthOf([...line, ...entry]) <= width) line.push(...entry);
    else break;
  }
  return line.length > 0 ? [line] : [];
}

/** Fits `rows` unless the needs alone are longer. They come first, then what is running. */
function linesOf(
  { needs_you, running, done }: Overview,
  footer: Line[],
  layout: Layout,
  rows: number,
): Line[] {
  if (needs_you.length + running.length + done.length === 0)
    return [
      [piece("Nothing is running, and nothing has run. In a repository:")],
      commandLine("drover init"),
      commandLine('drover run "A task, in a sentence"'),
    ];
  const section = (title: Line, lines: Line[]): Line[] => (lines.length > 0 ? [title, ...lines, []] : []);
  const reserve = (later: Row[]): number => (later.length > 0 ? Math.min(LEAST_ROWS, later.length + 2) : 0);
  let room = rows - footer.length;
  const needs =
    needs_you.length > 0
      ? section(
          heading("Needs you", "yellow"),
          needsWithin(needs_you, layout, room - 2 - reserve(running) - reserve(done)),
        )
      : [heading("Nothing needs you", "green"), []];
  room -= needs.length;
  const table = tableOf([...running, ...done], layout);
  const active = section(
    heading("Running"),
    within(table.slice(0, running.length), room - 2 - reserve(done), (more) => `and ${more} more`),
  );
  room -= active.length;
  const ended = section(heading("Done"), table.slice(running.length).slice(0, Math.max(1, room - 2)));
  return [...needs, ...active, ...ended, ...footer].slice(0, footer.length > 0 ? undefined : -1);
}

export const STATUS: Command = verb({
  name: "status",
  summary: "Show what needs you, what is running and what is done",
  options: {
    done: optional(
      count(`List this many that ended, and cut nothing to fit the screen (default: up to ${LATEST_DONE})`),
    ),
  },
  notes: "It is also what `drover` does with no verb. It changes nothing, and works outside Herdr too.",
  async answer({ done }) {
    const ledger = openLedger();
    const overview = await takeOverview(ledger, done ?? LATEST_DONE);
    const days = costByDay(ledger, DAYS);
    const repos = new Set(
      Object.values(overview).flatMap((rows: Row[]) => rows.flatMap(({ repo }) => repo ?? [])),
    );
    const layout = layoutNow(repos.size > 1);
    const sections = Object.entries(overview).map(([name, rows]) => [name, rows.map(recordOf)]);
    return {
      json: { ...Object.fromEntries(sections), days },
      // The shell's prompt, before and after, takes two rows.
      lines: linesOf(
        overview,
        costLine(days, layout.width),
        layout,
        done ? Number.POSITIVE_INFINITY : outputHeight() - 2,
      ),
    };
  },
});
