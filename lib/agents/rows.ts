import { plain } from "../util/text.ts";

export interface Row {
  text: string;
  /** One mark per UTF-16 unit of `text`: `d` dim, `c` inverse (a drawn cursor), `n` normal. */
  marks: string;
}

/** No terminal is wider, and the cap keeps every per-row pattern cheap. */
const MAX_COLUMNS = 1000;
const MAX_PARAGRAPH_ROWS = 8;

interface Style {
  dim: boolean;
  inverse: boolean;
}

function restyle(style: Style, parameters: string): void {
  const codes = parameters.split(";");
  for (let at = 0; at < codes.length; at++) {
    const code = Number(codes[at]);
    if (code === 0 || code === 2 || code === 22) style.dim = code === 2;
    if (code === 0 || code === 7 || code === 27) style.inverse = code === 7;
    // The 2 in `38;2;r;g;b` is a colour space, not "dim".
    if (code === 38 || code === 48 || code === 58) at += codes[at + 1] === "2" ? 4 : 2;
  }
}

/** Splits a capture into rows, keeping the two styles that tell a suggestion from typed text. */
export function toRows(capture: string): Row[] {
  const style: Style = { dim: false, inverse: false };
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
      marks += (style.dim ? "d" : style.inverse ? "c" : "n").repeat(shown.length);
    }
    text = text.slice(0, MAX_COLUMNS).trimEnd();
    return { text, marks: marks.slice(0, text.length) };
  });
  return rows.slice(0, rows.findLastIndex(({ text }) => text) + 1);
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
  const spoken = lines.filter((line) => /[\p{L}\p{N}$#%>?]/u.test(line));
  return spoken
    .slice(-rows)
    .map((line) => line.replace(/\s{4,}/g, "   ").slice(0, 240))
    .join("\n");
}
