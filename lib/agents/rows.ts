import { plain } from "../util/text.ts";

export interface Row {
  text: string;
  /** One of `STYLE`'s letters for each UTF-16 unit of `text`. */
  marks: string;
}

/** The styles that tell a suggestion, or a drawn cursor, from typed text. */
export const STYLE = { dim: "d", italic: "i", inverse: "c", normal: "n" };

/** No terminal is wider, and the cap keeps every per-row pattern cheap. */
const MAX_COLUMNS = 1000;
const MAX_PARAGRAPH_ROWS = 8;

interface Style {
  dim: boolean;
  italic: boolean;
  inverse: boolean;
}

const STYLE_NAMES = ["dim", "italic", "inverse"] as const;

function restyle(style: Style, parameters: string): void {
  const codes = parameters.split(";");
  for (let at = 0; at < codes.length; at++) {
    const code = Number(codes[at]);
    if (code === 0 || code === 2 || code === 22) style.dim = code === 2;
    if (code === 0 || code === 3 || code === 23) style.italic = code === 3;
    if (code === 0 || code === 7 || code === 27) style.inverse = code === 7;
    // The 2 in `38;2;r;g;b` is a colour space, not "dim".
    if (code === 38 || code === 48 || code === 58) at += codes[at + 1] === "2" ? 4 : 2;
  }
}

/** Splits a capture into rows, with the style of each character. */
export function toRows(capture: string): Row[] {
  const style: Style = { dim: false, italic: false, inverse: false };
  const rows = capture.split(/\r?\n/).map((line): Row => {
    let text = "";
    let marks = "";
    for (const [index, part] of line.split(/\x1b\[([\d;:]*)m/).entries()) {
      if (index % 2 === 1) {
        restyle(style, part);
        continue;
      }
      const shown = plain(part).replace(/[\u00a0\n]/g, " ");
      text += shown;
      marks += STYLE[STYLE_NAMES.find((name) => style[name]) ?? "normal"].repeat(shown.length);
    }
    text = text.slice(0, MAX_COLUMNS).trimEnd();
    return { text, marks: marks.slice(0, text.length) };
  });
  return rows.slice(0, rows.findLastIndex(({ text }) => text) + 1);
}

/** Cuts every row at the column where the last match of `mainColumn` ends. */
export function withoutSidebar(rows: Row[], mainColumn: RegExp | undefined): Row[] {
  const spanning = mainColumn && rows.map(({ text }) => mainColumn.exec(text)?.[0]).findLast(Boolean);
  if (!spanning) return rows;
  const columns = Bun.stringWidth(spanning);
  return rows.map((row) => {
    const text = Bun.sliceAnsi(row.text, 0, columns).trimEnd();
    return { text, marks: row.marks.slice(0, text.length) };
  });
}

export function toLines(capture: string): string[] {
  return toRows(capture).map(({ text }) => text);
}

/** The text of a row that sits in a box, which may be painted over other text. */
export function unboxed(line: string): string {
  const first = line.search(/[│┃]/);
  const last = Math.max(line.lastIndexOf("│"), line.lastIndexOf("┃"));
  return (first < last ? line.slice(first + 1, last) : line.slice(first + 1)).trim();
}

/** The message that starts on row `at`, with the rows that it wraps onto and without its leading glyph. */
export function paragraphAt(lines: string[], at: number): string {
  const rows = lines.slice(at, at + MAX_PARAGRAPH_ROWS);
  // A row that is set to the right is a hint of the CLI's, and no part of the message.
  const end = rows.findIndex((row, index) => !unboxed(row) || (index > 0 && /^ {10}/.test(row)));
  const paragraph = rows.slice(0, end < 0 ? undefined : end).map(unboxed);
  return paragraph.join(" ").replace(/^[^\p{L}\d[{]+/u, "");
}

/** The last rows that say something, for quoting a screen. */
export function excerpt(lines: string[], rows = 24): string {
  const worded = lines.filter((line) => /[\p{L}\p{N}$#%>?]/u.test(line));
  return worded
    .slice(-rows)
    .map((line) => line.replace(/\s{4,}/g, "   ").slice(0, 240))
    .join("\n");
}
