import { unspaced } from "../util/text.ts";
import { BOX, RULE } from "./composer.ts";
import type { ScreenRules } from "./profile.ts";
import type { View } from "./view.ts";

/** Enough of a prompt's end to find it again, however the CLI wrapped it. */
const ECHO_TAIL = 40;

const matches = (row: string, ...patterns: (RegExp | undefined)[]): boolean =>
  patterns.some((pattern) => pattern?.test(row));

/** The index of the row on which the last copy of `line` ends. */
function endOfEcho(rows: string[], line: string): number {
  const ending = unspaced(line).slice(-ECHO_TAIL);
  let spoken = "";
  const isEnd = rows.map((row) => {
    spoken = (spoken + unspaced(row)).slice(-ECHO_TAIL);
    return row !== "" && ending !== "" && spoken.endsWith(ending);
  });
  return isEnd.lastIndexOf(true);
}

/** Where a reply starts with a glyph, the last such block is the answer, and those before it are narration. */
function markedReply(rows: string[], rules: ScreenRules): string[] {
  const prompt = rows.findLastIndex((row) => rules.prompt.test(row));
  const turn = rows.slice(prompt + 1);
  const opens = turn.findLastIndex((row) => matches(row, rules.reply) && !matches(row, rules.spinner));
  if (opens < 0 && prompt >= 0) return [];
  const block = turn.slice(Math.max(0, opens));
  const ends = block.findIndex((row) => matches(row, rules.notice, rules.spinner));
  return block
    .slice(0, ends < 0 ? undefined : ends)
    .map((row, at) =>
      at === 0 && opens >= 0 ? row.replace(/\S+/, (glyph) => " ".repeat(glyph.length)) : row,
    );
}

/** Without such a glyph, the answer is what follows our own prompt and the last tool call. */
function unmarkedReply(rows: string[], rules: ScreenRules | undefined, line: string): string[] {
  const turn = rows.slice(endOfEcho(rows, line) + 1);
  if (rules) {
    const ending = (row: string): boolean => row === "" || matches(row, rules.notice);
    const spoken = turn.slice(0, turn.findLastIndex((row) => !ending(row)) + 1);
    return spoken.slice(spoken.findLastIndex((row) => matches(row, rules.chrome, rules.notice)) + 1);
  }
  const composer = turn.findLastIndex((row) => BOX.top.test(row));
  return turn.slice(0, composer < 0 ? undefined : composer).filter((row) => !RULE.test(row.trim()));
}

function dedented(rows: string[]): string {
  const margin = rows.filter(Boolean).reduce((least, row) => Math.min(least, row.search(/\S/)), Infinity);
  return rows
    .map((row) => row.slice(margin))
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** The worker's last reply as far as the screen has it, indentation kept. `line` is what it answers. */
export function lastReply({ transcript, rules }: View, line = ""): string {
  const hasGlyph = rules?.reply && !rules.unmarkedReplies;
  const rows = hasGlyph ? markedReply(transcript, rules) : unmarkedReply(transcript, rules, line);
  return dedented(rows.filter((row) => !matches(row, rules?.chrome, rules?.spinner)));
}
