import { basename } from "node:path";
import { clip, fit, type Line, piece, type Tone, widthOf, wrap } from "../../board/line.ts";
import { span } from "../../util/span.ts";
import { costText } from "../cost.ts";
import { outputWidth } from "../print.ts";
import type { NeedRow, Row } from "./rows.ts";

/** How a line of rows is laid out. */
export interface Layout {
  width: number;
  now: number;
  /** With several repositories, each row names its own. */
  namesRepos: boolean;
}

export const layoutNow = (namesRepos = false): Layout => ({
  width: outputWidth(),
  now: Date.now(),
  namesRepos,
});

const MARKS: Record<string, [mark: string, ...Tone[]]> = {
  queued: ["○", "dim"],
  stopped: ["■", "yellow"],
  idle: ["○", "dim"],
  awaits_lead: ["○", "cyan"],
  merged: ["✓", "green"],
  finished: ["✓", "green"],
  completed: ["✓", "green"],
  abandoned: ["×", "red"],
};
const NEED_MARK: [string, ...Tone[]] = ["▲", "yellow", "bold"];
const NAME_COLUMNS = 32;
/** Titles show only where they get this much. */
const TITLE_COLUMNS = 20;

export const isNeed = (row: Row): row is NeedRow => "command" in row;

export const hasEnded = ({ state }: Row): boolean =>
  ["merged", "finished", "abandoned", "completed"].includes(state);

export function markOf(row: Row): Line {
  const [mark, ...tones] = isNeed(row) ? NEED_MARK : (MARKS[row.state] ?? ["●", "cyan"]);
  return [piece(`${mark} `, ...tones)];
}

const repoOf = ({ repo }: Row, { namesRepos }: Layout): string => (namesRepos && repo ? basename(repo) : "");

/** One line for each row, in columns. What a row says is cut last. */
export function tableOf(rows: Row[], layout: Layout): Line[] {
  const cells = rows.map((row) => ({
    name: [piece(row.name, "bold")],
    says: [piece(row.says, ...(isNeed(row) ? (["yellow"] as const) : []))],
    title: [piece(row.title ?? "")],
    repo: [piece(repoOf(row, layout), "dim")],
    age: [piece(span(layout.now - row.since), "dim")],
    cost: [piece(row.cost && (row.cost.counted > 0 || hasEnded(row)) ? costText(row.cost) : "", "dim")],
  }));
  type Column = keyof (typeof cells)[number];
  const natural = (column: Column): number => Math.max(0, ...cells.map((each) => widthOf(each[column])));
  const spaced = (width: number): number => (width > 0 ? width + 2 : 0);
  const [name, repo, age] = [
    Math.min(natural("name"), NAME_COLUMNS, Math.floor(layout.width / 3)),
    Math.min(natural("repo"), 16),
    natural("age"),
  ];
  const room = layout.width - 2 - name - spaced(repo) - spaced(age);
  const cost = room - spaced(natural("cost")) >= Math.min(spaced(natural("says")), 30) ? natural("cost") : 0;
  const says = Math.max(1, Math.min(natural("says"), room - spaced(cost) - 2));
  const spare = room - spaced(cost) - spaced(says) - 2;
  const title = spare >= Math.min(TITLE_COLUMNS, natural("title")) ? Math.min(natural("title"), spare) : 0;
  return cells.map((each, at) => {
    const widths: [Column, number][] = [
      ["title", title],
      ["repo", repo],
      ["says", says],
      ["age", age],
      ["cost", cost],
    ];
    const columns = widths.flatMap(([column, width]) =>
      width > 0
        ? [piece("  "), ...fit(each[column], width, column === "age" || column === "cost" ? "right" : "left")]
        : [],
    );
    return [...markOf(rows[at] as Row), ...fit(each.name, name), ...columns];
  });
}

/** The need, up to `reasonRows` of its reason, and the command that meets it, which is never cut. */
export function needLines(need: NeedRow, layout: Layout, reasonRows: number): Line[] {
  const { width, now } = layout;
  const age = now - need.since >= 1000 ? span(now - need.since) : "";
  const facts = [repoOf(need, layout), age, need.title !== need.name && need.title]
    .filter(Boolean)
    .join(" · ");
  const title = [
    ...markOf(need),
    piece(need.name, "bold"),
    piece(` ${need.says}`, "yellow"),
    piece(`  ${facts}`, "dim"),
  ];
  const text = need.reason.replace(/\n\s*\n/g, "\n").trim();
  const all = text ? wrap(text, width - 6, Number.POSITIVE_INFINITY) : [];
  // A dialog ends in its question, and anything else starts with its point.
  const isFromEnd = need.state === "blocked";
  const kept = isFromEnd ? all.slice(-reasonRows) : all.slice(0, reasonRows);
  const shown = kept.map((line, at) => {
    const goesOn = !isFromEnd && at === reasonRows - 1 && all.length > reasonRows;
    return [piece("  │ ", "dim"), ...line, piece(goesOn ? " …" : "")];
  });
  const [advice, command] = [piece(`  ${need.advice}: `, "dim"), piece(need.command, "cyan")];
  const action =
    widthOf([advice, command]) <= width
      ? [[advice, command]]
      : [clip([advice], width), [piece("  "), command]];
  return [clip(title, width), ...shown, ...action];
}

/** As many of the needs' reasons as fit in `rows`. No need is left out. */
export function needsWithin(needs: NeedRow[], layout: Layout, rows: number): Line[] {
  const tries = [12, 8, 5, 3, 2, 1].map((reasonRows) =>
    needs.flatMap((need) => needLines(need, layout, reasonRows)),
  );
  return tries.find((lines) => lines.length <= rows) ?? (tries.at(-1) as Line[]);
}

/** The first lines that fit in `rows`, with a last one that counts the rest. */
export function within(
  lines: Line[],
  rows: number,
  rest: (count: number) => string,
  total = lines.length,
): Line[] {
  if (total <= rows && total === lines.length) return lines;
  const shown = lines.slice(0, Math.max(1, rows - 1));
  return total > shown.length ? [...shown, [piece(`  ${rest(total - shown.length)}`, "dim")]] : shown;
}
