import type { StandupRow } from "./standup.ts";

const HEADINGS = ["Agent", "Role(s)", "Done", "Plan", "Blocked"];
const WIDTHS = [14, 12, 26, 22, 18];
/** Inside the banner's frame, which is as wide as the table: 108 columns. */
const BANNER_WIDTH = 104;

function cellsOf({ agent, note, roles, done, plan, blocked }: StandupRow): string[] {
  return [note ? `${agent} (${note})` : agent, roles, done, plan, blocked].map((text) => text || "—");
}

function framed(cells: string[], widths: number[], edge: string): string {
  const columns = widths.map((width, at) => Bun.wrapAnsi(cells[at] ?? "", width, { hard: true }).split("\n"));
  const padded = (text: string, width: number): string =>
    text + " ".repeat(Math.max(0, width - Bun.stringWidth(text)));
  const height = Math.max(...columns.map(({ length }) => length));
  return Array.from({ length: height }, (_, row) => {
    const parts = widths.map((width, at) => padded(columns[at]?.[row] ?? "", width));
    return `${edge} ${parts.join(` ${edge} `)} ${edge}`;
  }).join("\n");
}

function rule(left: string, joint: string, right: string): string {
  return left + WIDTHS.map((width) => "─".repeat(width + 2)).join(joint) + right;
}

/** For a terminal. */
export function boxTable(title: string, rows: StandupRow[]): string {
  const bar = "═".repeat(BANNER_WIDTH + 2);
  const body = [HEADINGS, ...rows.map(cellsOf)].map((cells) => framed(cells, WIDTHS, "│"));
  return [
    `╔${bar}╗`,
    framed([title], [BANNER_WIDTH], "║"),
    `╚${bar}╝`,
    rule("┌", "┬", "┐"),
    body.join(`\n${rule("├", "┼", "┤")}\n`),
    rule("└", "┴", "┘"),
  ].join("\n");
}

export function markdownTable(title: string, rows: StandupRow[]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((text) => text.replace(/[|\\<]/g, "\\$&")).join(" | ")} |\n`;
  return `# ${title}\n\n${[HEADINGS, HEADINGS.map(() => "---"), ...rows.map(cellsOf)].map(line).join("")}`;
}
