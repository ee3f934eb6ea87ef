import { writeFileSync } from "node:fs";
import { repaint } from "../../board/draw.ts";
import { clip, type Line, piece } from "../../board/line.ts";
import { span } from "../../util/span.ts";
import { type Cost, costText } from "../cost.ts";
import { clockTime, heading, outputHeight, printLines, render } from "../print.ts";
import {
  hasEnded,
  isNeed,
  layoutNow,
  markOf,
  needLines,
  needsWithin,
  tableOf,
  within,
} from "../status/render.ts";
import type { Row } from "../status/rows.ts";

/** A run at one moment. Its rows are its tasks, and any hired worker that waits at a dialog. */
export interface Moment {
  rows: Row[];
  cost: Cost;
  elapsedMs: number;
  /** What the run is doing while it has no task to show. */
  note?: string;
}

export interface Progress {
  show(moment: Moment): void;
  close(): void;
}

const REASON_ROWS = 12;
/** The alternate screen, with no cursor and no wrapping. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/** Such as `2 of 5 merged · 12m · 1.2M tokens`. */
export function tally({ rows, cost, elapsedMs }: Moment): string {
  const merged = rows.filter(({ state }) => state === "merged").length;
  const facts = [`${merged} of ${rows.length} merged`, span(elapsedMs), cost.counted > 0 && costText(cost)];
  return facts.filter(Boolean).join(" · ");
}

function frameOf(moment: Moment, height: number): Line[] {
  const { rows, note } = moment;
  const layout = layoutNow();
  const needs = rows.filter(isNeed);
  const top = [[...heading("drover run"), piece(`  ${note ?? tally(moment)}`, "dim")], []];
  const bottom = [[piece("Ctrl-C leaves the workers at work. `drover stop` interrupts them.", "dim")]];
  const room = height - top.length - bottom.length - 1;
  const asked =
    needs.length > 0
      ? [
          [],
          [...heading("Needs you", "yellow"), piece("  Use another pane; the run goes on by itself", "dim")],
          ...needsWithin(needs, layout, Math.floor(room / 2)),
        ]
      : [];
  const tableRows = Math.max(2, room - asked.length);
  // Where not all fit, those that are under way matter most.
  const rank = (row: Row): number => (hasEnded(row) ? 2 : Number(row.state === "queued"));
  const listed = note ? [] : rows.length > tableRows ? rows.toSorted((a, b) => rank(a) - rank(b)) : rows;
  const body = [
    ...top,
    ...within(tableOf(listed, layout), tableRows, (more) => `and ${more} more`),
    ...asked,
  ];
  const filled = Array.from({ length: height - bottom.length }, (_, at) => body[at] ?? []);
  return [...filled, ...bottom].map((line) => clip(line, layout.width));
}

/** Redraws the whole screen each time, so that neither a resize nor a stray key or warning leaves a mark. */
export function liveProgress(): Progress {
  let isOpen = true;
  const close = (): void => {
    if (isOpen) writeFileSync(1, LEAVE);
    isOpen = false;
  };
  writeFileSync(1, ENTER);
  process.on("exit", close);
  return {
    show(moment) {
      if (isOpen) process.stdout.write(repaint([], frameOf(moment, outputHeight()).map(render)));
    },
    close,
  };
}

/** A line for each change, for a log or a pipe. */
export function plainProgress(): Progress {
  const said = new Map<string, string>();
  const isNews = (name: string, text: string): boolean =>
    said.get(name) !== text && Boolean(said.set(name, text));
  return {
    show({ rows, note }) {
      const time = piece(`${clockTime(Date.now())} `, "dim");
      if (note && isNews("", note)) printLines([[time, piece(note)]]);
      for (const row of rows) {
        if (!isNews(row.name, row.says + (isNeed(row) ? row.since : ""))) continue;
        const [first = [], ...rest] = isNeed(row)
          ? needLines(row, layoutNow(), REASON_ROWS)
          : [[...markOf(row), piece(`${row.name}  ${row.says}`)]];
        printLines([[time, ...first], ...rest]);
      }
    },
    close() {},
  };
}
