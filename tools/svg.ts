import { type IBufferCell, Terminal } from "@xterm/headless";
import type { Size } from "../lib/board/draw.ts";

const [WIDTH, HEIGHT, MARGIN] = [8.4, 18, 12];
const [PAPER, INK, FAINT] = ["#1b1d23", "#d7dae0", "#7f8694"];
const PALETTE = [PAPER, "#f0717c", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", INK];

function inkOf(cell: IBufferCell): string {
  if (cell.isInverse()) return PAPER;
  return cell.isDim() ? FAINT : cell.isFgDefault() ? INK : (PALETTE[cell.getFgColor()] ?? INK);
}

/** Each word has its own place, so that the columns hold in any font. */
function rowOf(cells: IBufferCell[], row: number): string[] {
  const at = (column: number): string => (MARGIN + column * WIDTH).toFixed(1);
  const top = MARGIN + row * HEIGHT;
  const text = cells.map((cell) => cell.getChars() || " ").join("");
  const words = [...text.matchAll(/─+|█+|░+|[^\s─█░]+/g)].map(({ 0: word, index }) => {
    const cell = cells[index] as IBufferCell;
    const length = (word.length * WIDTH).toFixed(1);
    if (word.startsWith("─")) return `<path d="M${at(index)} ${top + 9}h${length}" stroke="${inkOf(cell)}"/>`;
    const style = `fill="${inkOf(cell)}"${cell.isBold() ? ' font-weight="bold"' : ""}`;
    return `<text x="${at(index)}" y="${top + 14}" ${style}>${Bun.escapeHTML(word)}</text>`;
  });
  const bar = `<path d="M${at(1)} ${top}H${at(cells.length - 1)}v${HEIGHT}H${at(1)}z" fill="${INK}"/>`;
  return cells[1]?.isInverse() ? [bar, ...words] : words;
}

/** Draws a terminal's capture, with its styles. */
export async function svgOf(capture: string, { columns, rows }: Size, title: string): Promise<string> {
  const terminal = new Terminal({ cols: columns, rows, allowProposedApi: true, convertEol: true });
  await new Promise<void>((resolve) => terminal.write(capture.trimEnd(), resolve));
  const shapes = Array.from({ length: rows }, (_, row) => {
    const line = terminal.buffer.active.getLine(row);
    return rowOf(
      Array.from({ length: columns }, (_, column) => line?.getCell(column) ?? []).flat(),
      row,
    ).join("");
  });
  const size = `width="${Math.round(2 * MARGIN + columns * WIDTH)}" height="${2 * MARGIN + rows * HEIGHT}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">`,
    `<title>${title}</title>`,
    `<rect ${size} rx="8" fill="${PAPER}"/>`,
    ...shapes.filter(Boolean),
    "</svg>\n",
  ].join("\n");
}
