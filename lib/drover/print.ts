import { homedir } from "node:os";
import { isatty } from "node:tty";
import { fit, type Line, piece, styled, type Tone, textOf, widthOf, wrap } from "../board/line.ts";
import { print } from "../util/output.ts";
import { isWithin } from "../util/paths.ts";

export const isTerminal = (): boolean => isatty(1);

/** In a pipe or a file, nothing is cut and next to nothing is wrapped. */
const PIPE_COLUMNS = 2000;

/** The columns that a line may fill. Terminals differ on what a character in the last one does. */
export function outputWidth(): number {
  return isTerminal() ? (process.stdout.columns || 80) - 1 : PIPE_COLUMNS;
}

export function render(line: Line): string {
  return isTerminal() ? styled(line, !process.env.NO_COLOR) : textOf(line).trimEnd();
}

export function printLines(lines: Line[]): void {
  if (lines.length > 0) print(1, lines.map(render).join("\n"));
}

export const heading = (text: string, ...tones: Tone[]): Line => [piece(text, "bold", ...tones)];

/** A command is never cut or wrapped here, so that it can be copied whole. */
export const commandLine = (command: string, indent = 2): Line => [
  piece(" ".repeat(indent)),
  piece(command, "cyan"),
];

/** A text wrapped beside its label. Its further rows line up with the first. */
export function beside(label: Line, text: string, ...tones: Tone[]): Line[] {
  const indent = widthOf(label);
  const rows = wrap(text, Math.max(20, outputWidth() - indent), Number.POSITIVE_INFINITY, ...tones);
  return rows.map((row, at) => [...(at === 0 ? label : [piece(" ".repeat(indent))]), ...row]);
}

export const paragraph = (text: string, indent = 0, ...tones: Tone[]): Line[] =>
  beside([piece(" ".repeat(indent))], text, ...tones);

const LABEL_COLUMNS = 12;

export const field = (label: string, text: string, ...tones: Tone[]): Line[] =>
  beside(fit([piece(label, "dim")], LABEL_COLUMNS), text, ...tones);

export function shortPath(path: string): string {
  return isWithin(homedir(), path) ? `~${path.slice(homedir().length)}` : path;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function outputHeight(): number {
  return isTerminal() ? process.stdout.rows || 24 : Number.POSITIVE_INFINITY;
}

/** The local time of day, such as `14:05:09`. */
export const clockTime = (time: number): string => new Date(time).toTimeString().slice(0, 8);

export const shortShas = (text: string): string => text.replace(/\b([\da-f]{7})[\da-f]{33}\b/g, "$1");
