import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { Fault, messageOf } from "../util/fault.ts";
import { MIB, readStart } from "../util/input.ts";
import { plain } from "../util/text.ts";
import type { Entry, Report } from "./entry.ts";
import { clip, type Line, piece, type Tone, textOf, widthOf, wrap } from "./line.ts";

const NOTE_ROWS = 3;

export function rule(title: Line, width: number): Line {
  const start = clip([piece("── ", "dim"), ...title, piece(" ")], width);
  return [...start, piece("─".repeat(Math.max(0, width - widthOf(start))), "dim")];
}

function titleOf({ name, kind, worker, branch, task }: Entry, subject: string): Line {
  const facts = [kind, worker?.pane_id, branch, task].filter(Boolean).map((fact) => ` · ${fact}`);
  return [piece(name, "bold"), piece(subject, "bold"), piece(facts.join(""), "dim")];
}

function notesOf({ attention, limit, notes, gated }: Entry, width: number): Line[] {
  const note = (text: string | undefined, tone: Tone): Line[] =>
    text ? wrap(text, width, NOTE_ROWS, tone) : [];
  const lines = [
    ...note(attention && `Asks for attention: ${attention}`, "yellow"),
    ...note(limit && `Out of quota${limit.resets ? `; it resets ${limit.resets}` : ""}`, "magenta"),
    ...notes.flatMap((text) => note(text, gated ? "yellow" : "red")),
  ];
  return lines.length > 0 ? [...lines, []] : [];
}

/** The last rows of a screen, which hold a dialog's choices or the newest part of a transcript. */
const endOf = (lines: Line[], rows: number): Line[] => (rows > 0 ? lines.slice(-rows) : []);

function startOfReport(text: string, width: number, rows: number): Line[] {
  const lines = wrap(text, width, rows + 1).map((line) =>
    /^#+ /.test(textOf(line)) ? [piece(textOf(line), "bold")] : line,
  );
  return lines.length > rows
    ? [...lines.slice(0, Math.max(0, rows - 1)), [piece("… o opens all of it", "dim")]]
    : lines;
}

/** A dialog needs a person now, so it comes before the report. With neither, the worker's screen shows. */
export function previewOf(entry: Entry, reportText: string | undefined, width: number, rows: number): Line[] {
  const { dialog, screen } = entry;
  const notes = notesOf(entry, width);
  const room = rows - 1 - notes.length;
  const framed = (subject: string, body: Line[]): Line[] =>
    [rule(titleOf(entry, subject), width), ...notes, ...body].slice(0, rows);
  if (entry.gated && !dialog)
    return framed(
      "",
      endOf(
        entry.gated.story.split("\n").map((line) => [piece(line)]),
        room,
      ),
    );
  if (dialog) return framed("'s dialog", endOf(wrap(dialog, width, Number.POSITIVE_INFINITY), room));
  if (reportText !== undefined) return framed("'s report", startOfReport(reportText, width, room));
  if (!screen) return framed("", [[piece("No report", "dim")]]);
  // The CLI has already wrapped these rows, so long ones are cut and not wrapped again.
  const lines = screen.split("\n").map((line) => [piece(line)]);
  return framed("'s screen", endOf(lines, room));
}

/** More than the largest terminal shows. */
const PREVIEW_BYTES = 32 * 1024;
const PAGED_BYTES = 16 * MIB;

const startOf = (path: string, length: number): string =>
  plain(new TextDecoder().decode(readStart(path, length)));

/** Gives a function from a report to its start. It reads again only when the report has changed. */
export function previewReader(): (report: Report) => string {
  let last = { version: "", text: "" };
  return ({ path, modifiedAt }) => {
    const version = `${modifiedAt} ${path}`;
    try {
      if (version !== last.version) last = { version, text: startOf(path, PREVIEW_BYTES) };
      return last.text;
    } catch (error) {
      return `Cannot read it: ${messageOf(error)}`;
    }
  };
}

export function reportToPage({ path }: Report): string {
  const more = statSync(path).size > PAGED_BYTES ? `\n[The report goes on in ${path}]\n` : "";
  return startOf(path, PAGED_BYTES) + more;
}

/** Runs the user's pager on a copy that has no escapes, because a pager may pass them on. */
export async function page(path: string, text: string, signal: AbortSignal): Promise<void> {
  const pager = process.env.PAGER || "less";
  const folder = mkdtempSync(join(tmpdir(), "drover-"));
  try {
    const copy = join(folder, basename(path));
    writeFileSync(copy, plain(text), { mode: 0o400 });
    // -F in the user's LESS would close a short report before it could be read.
    const env = { ...process.env, LESS: `${process.env.LESS ?? ""} -+F` };
    const argv = ["/bin/sh", "-c", `exec ${pager} "$1"`, "sh", copy];
    const exit = await Bun.spawn(argv, { env, signal, stdio: ["inherit", "inherit", "inherit"] }).exited;
    if (exit === 126 || exit === 127)
      throw new Fault("program_missing", `Cannot run the pager "${pager}"`, {
        next: isAbsolute(path) ? `Set PAGER, or open ${path}` : "Set PAGER",
      });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
