import { plain } from "../util/text.ts";

const STYLES = { bold: 1, dim: 2, inverse: 7 };
const COLOURS = { red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 };
const CODES = { ...STYLES, ...COLOURS };

export type Tone = keyof typeof CODES;

/** Made only by `piece`, so that nothing is drawn that was not made safe first. */
interface Piece {
  readonly text: string;
  readonly tones: Tone[];
}

export type Line = Piece[];

export function piece(text: string, ...tones: Tone[]): Piece {
  return { text: plain(text.toWellFormed()).replace(/[\n\t\u2028\u2029]/g, " "), tones };
}

export function widthOf(line: Line): number {
  return line.reduce((sum, { text }) => sum + Bun.stringWidth(text), 0);
}

function cut(text: string, width: number): string {
  const kept = Bun.sliceAnsi(text, 0, width);
  // A wide character that starts in the last column is kept whole.
  return Bun.stringWidth(kept) > width ? Bun.sliceAnsi(text, 0, width - 1) : kept;
}

/** At most `width` columns, with an ellipsis where something was left off. */
export function clip(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  const kept: Line = [];
  for (const { text, tones } of line) {
    const room = width - 1 - widthOf(kept);
    if (room < 0) break;
    if (Bun.stringWidth(text) > room) return [...kept, piece(`${cut(text, room)}…`, ...tones)];
    kept.push({ text, tones });
  }
  return kept;
}

/** Exactly `width` columns. */
export function fit(line: Line, width: number, side: "left" | "right" = "left"): Line {
  const clipped = clip(line, width);
  const space = piece(" ".repeat(Math.max(0, width - widthOf(clipped))));
  return side === "left" ? [...clipped, space] : [space, ...clipped];
}

/** The first `rows` rows of a text, wrapped at `width`. */
export function wrap(text: string, width: number, rows: number, ...tones: Tone[]): Line[] {
  const lines = plain(text).replaceAll("\t", "    ").trimEnd().split("\n").slice(0, rows);
  return lines
    .flatMap((line) =>
      Bun.wrapAnsi(line.trimEnd(), width, { hard: true, trim: false })
        .split("\n")
        .map((row, at) => (at > 0 ? row.trimStart() : row)),
    )
    .slice(0, rows)
    .map((row) => [piece(row, ...tones)]);
}

export function textOf(line: Line): string {
  return line.map(({ text }) => text).join("");
}

/** With no colour, bold, dim and inverse remain, as NO_COLOR allows. */
export function styled(line: Line, hasColour: boolean): string {
  const parts = line.map(({ text, tones }) => {
    const codes = tones.filter((tone) => hasColour || tone in STYLES).map((tone) => CODES[tone]);
    return text && codes.length > 0 ? `\x1b[${codes.join(";")}m${text}\x1b[0m` : text;
  });
  return parts.join("");
}
