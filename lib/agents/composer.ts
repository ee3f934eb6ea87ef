import type { Frame, ScreenRules } from "./profile.ts";
import { type Row, STYLE } from "./rows.ts";

export const RULE = /^─{8,}(?: .{1,80} ─+)?$/;
/** The edges of a composer in a rounded box. */
export const BOX = { top: /^ {0,2}╭─/, bottom: /^ {0,2}╰─/, gutter: /^ {0,2}│/, trailer: /│$/ };

/** A rule that says how many of the composer's rows are out of view. */
export const SCROLLED_RULE = /^─+ [↑↓] \d+ more ─+$/;
/** Stands in the composer's text for rows that are out of view. It cannot occur on a screen or in a line. */
export const OUT_OF_VIEW = "\0";

/** A composer is the last thing on screen, but for a status line or a completion list. */
const MAX_FOOTER_ROWS = 16;
const MAX_COMPOSER_ROWS = 60;

export interface Composer {
  /** Indexes of the frame's rows. */
  top: number;
  bottom: number;
  /** What a person or a program typed. It is empty for a placeholder or a suggestion. */
  text: string;
}

/** The rows inside a frame, without what is drawn before and after their text. */
function cellsOf(body: Row[], frame: Frame): Row[] {
  return body.map((row, index) => {
    const start = (index === 0 ? frame.prompt : frame.gutter)?.exec(row.text)?.[0].length;
    const end = frame.trailer?.exec(row.text)?.index;
    return { text: row.text.slice(start, end), marks: row.marks.slice(start, end) };
  });
}

function isSuggestion(cells: Row[], style: ScreenRules["suggestionStyle"]): boolean {
  const marks = cells.flatMap((row) => [...row.marks].filter((_, at) => row.text[at] !== " "));
  // The cursor can sit on a suggestion's first character.
  const rest = marks[0] === STYLE.inverse ? marks.slice(1) : marks;
  return style !== undefined && rest.length > 0 && rest.every((mark) => mark === STYLE[style]);
}

/** Gives undefined where the frame lacks its caption. */
function typedText(body: Row[], frame: Frame, rules: ScreenRules): string | undefined {
  const cells = cellsOf(body, frame);
  const caption = frame.caption ? cells.splice(cells.findLastIndex((row) => !row.text.trim()) + 1) : [];
  if (frame.caption && !caption.some(({ text }) => frame.caption?.test(text))) return undefined;
  const text = cells
    .map((row) => row.text.trim())
    .join("\n")
    .trim();
  const isPlaceholder = rules.placeholder?.test(text.replaceAll("\n", " "));
  return isPlaceholder || isSuggestion(cells, rules.suggestionStyle) ? "" : text;
}

function findFramed(rows: Row[], frame: Frame, rules: ScreenRules): Composer | undefined {
  const textAt = (index: number): string => rows[index]?.text ?? "";
  const highest = frame.centred ? 1 : Math.max(1, rows.length - 1 - MAX_FOOTER_ROWS);
  for (let bottom = frame.bottom ? rows.length - 1 : rows.length; bottom >= highest; bottom--) {
    if (frame.bottom && !frame.bottom.test(textAt(bottom))) continue;
    if (frame.footer && !rows.slice(bottom + 1).some(({ text }) => frame.footer?.test(text))) continue;
    let top = bottom - 1;
    while (top >= 0 && bottom - top <= MAX_COMPOSER_ROWS && !frame.top.test(textAt(top))) top--;
    const body = rows.slice(top + 1, bottom);
    const framed =
      top >= 0 && frame.top.test(textAt(top)) && body.length > 0 && frame.prompt.test(textAt(top + 1));
    const headed = !frame.header || [top - 1, top - 2].some((at) => frame.header?.test(textAt(at)));
    const bounded = frame.bottom || body.every((row) => /[\p{L}\p{N}\p{P}$>]/u.test(row.text));
    const text = framed && headed && bounded ? typedText(body, frame, rules) : undefined;
    // Only the last frame can be the live one.
    if (text === undefined) return undefined;
    const bodyLines = body.map((row) => row.text);
    const hidesStart = SCROLLED_RULE.test(textAt(top)) || frame.mayBeScrolled?.(bodyLines, rows.length);
    const hidesEnd = SCROLLED_RULE.test(textAt(bottom));
    return { top, bottom, text: `${hidesStart ? OUT_OF_VIEW : ""}${text}${hidesEnd ? OUT_OF_VIEW : ""}` };
  }
  return undefined;
}

/** Finds the composer, and gives the rules of the mode in which it is drawn. With none, they are the usual ones. */
export function findComposer(rows: Row[], usual: ScreenRules): { composer?: Composer; rules: ScreenRules } {
  for (const mode of [usual, ...(usual.modes ?? [])]) {
    const rules = { ...usual, ...mode };
    for (const frame of rules.frames) {
      const composer = findFramed(rows, frame, rules);
      if (composer) return { composer, rules };
    }
  }
  return { rules: usual };
}
