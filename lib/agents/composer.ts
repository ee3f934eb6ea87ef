import type { Frame, ScreenRules } from "./profile.ts";
import type { Row } from "./rows.ts";

export const RULE = /^─{8,}(?: .{1,80} ─+)?$/;
export const BOX_TOP = /^ {0,2}╭─/;
export const BOX_BOTTOM = /^ {0,2}╰─/;

/** A rule that says how many of the composer's rows are out of view. */
export const SCROLLED_RULE = /^─+ [↑↓] \d+ more ─+$/;
/** Stands in the composer's text for rows that are out of view. No screen or line holds one. */
export const OUT_OF_VIEW = "\0";

/** A composer is the last thing on screen, but for a status line or a completion list. */
const MAX_FOOTER_ROWS = 16;
const MAX_COMPOSER_ROWS = 60;

export interface Composer {
  /** Indexes of the frame's rows. */
  top: number;
  bottom: number;
  /** What a person or a program typed. A placeholder or a suggestion is nobody's text. */
  text: string;
}

function typedText(body: Row[], frame: Frame, rules: ScreenRules): string {
  const cells = body.map((row, index) => {
    const boxed = /^ {0,2}│/.test(row.text);
    const start =
      index === 0 ? frame.prompt.exec(row.text)?.[0].length : boxed ? row.text.indexOf("│") + 1 : 0;
    const end = boxed && row.text.endsWith("│") ? -1 : undefined;
    return { text: row.text.slice(start, end), marks: row.marks.slice(start, end) };
  });
  const text = cells
    .map((row) => row.text.trim())
    .join("\n")
    .trim();
  const marks = cells
    .map((row) => row.marks.replace(/./g, (mark, at) => (row.text[at] === " " ? "" : mark)))
    .join("");
  const suggested = rules.dimIsSuggestion && /^c?d+$/.test(marks);
  return suggested || rules.placeholder?.test(text.replaceAll("\n", " ")) ? "" : text;
}

function findFramed(rows: Row[], frame: Frame, rules: ScreenRules): Composer | undefined {
  const textAt = (index: number): string => rows[index]?.text ?? "";
  for (let bottom = rows.length - 1; bottom >= Math.max(1, rows.length - 1 - MAX_FOOTER_ROWS); bottom--) {
    if (!frame.bottom.test(textAt(bottom))) continue;
    if (frame.footer && !rows.slice(bottom + 1).some(({ text }) => frame.footer?.test(text))) continue;
    let top = bottom - 1;
    while (top >= 0 && bottom - top <= MAX_COMPOSER_ROWS && !frame.top.test(textAt(top))) top--;
    const body = rows.slice(top + 1, bottom);
    const framed =
      top >= 0 && frame.top.test(textAt(top)) && body.length > 0 && frame.prompt.test(textAt(top + 1));
    // Only the last frame can be the live one.
    if (!framed) return undefined;
    const [above, below] = [top, bottom].map((edge) => (SCROLLED_RULE.test(textAt(edge)) ? OUT_OF_VIEW : ""));
    return { top, bottom, text: `${above}${typedText(body, frame, rules)}${below}` };
  }
  return undefined;
}

export function findComposer(rows: Row[], rules: ScreenRules): Composer | undefined {
  return rules.frames.map((frame) => findFramed(rows, frame, rules)).find(Boolean);
}
