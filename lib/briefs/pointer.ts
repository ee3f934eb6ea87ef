import { asksForKey } from "../agents/dialog.ts";
import { PROFILES } from "../agents/registry.ts";
import { Fault } from "../util/fault.ts";
import { MIB } from "../util/input.ts";
import { plain } from "../util/text.ts";
import { freeze, frozenPath } from "./freeze.ts";

/** The longest line that still shows whole in the composer of the smallest pane. */
const MAX_COLUMNS = 240;

const MEANS_SOMETHING_ELSE = [
  /[\n\t]/,
  // A command, a shell escape, a note to memory, or help.
  /^[/!#?&:]/,
  /^(?:exit|quit)$/i,
  // A lone digit, even pasted, would pick an entry of a dialog that Gemini has just opened.
  /^\d$/,
  // These open a list of files or completions, which would take the Enter. A final backslash continues the line.
  /(?:^|\s)@\S|(?:^|\s)[@$/]\S*$|\\$/,
  // Once in the transcript, these would read as a dialog.
  /^(?:\d{1,2}[.)] |yes\b|no\b)|do you want to|would you like to|\[y\/n\]|esc to |[─│┃]/i,
];

/** Whether every CLI takes this as one line of chat, and shows it as that. */
export function isSafeLine(text: string): boolean {
  const isPlaceholder = PROFILES.some(({ screen }) => screen?.placeholder?.test(text));
  const isOdd = isPlaceholder || asksForKey(text) || MEANS_SOMETHING_ELSE.some((each) => each.test(text));
  return Bun.stringWidth(text) <= MAX_COLUMNS && !isOdd;
}

/** A user's or a worker's text, fit to be handed on: no control bytes, not empty, not huge. */
export function checkedText(text: string): string {
  if (Buffer.byteLength(text) > MIB) {
    throw new Fault("message_too_large", "The text is larger than the limit of 1 MiB", {
      next: "Put it in a file, and send that file's path",
    });
  }
  const clean = plain(text)
    .replace(/^\ufeff/, "")
    .replace(/^\s*\n/, "")
    .trimEnd();
  if (clean) return clean;
  throw new Fault("message_missing", "The text is empty", { kind: "usage", next: "Give the text to send" });
}

/** The line that is typed to point a worker at a file. `intro` is a sentence of our own to go before it. */
export function pointerTo(path: string, intro: string): string {
  if (plain(path) !== path || /[\n\t]/.test(path)) {
    throw new Fault("bad_path", `The path ${JSON.stringify(path)} holds a control character`, {
      next: "Use a folder with an ordinary name",
    });
  }
  return `${intro} Read ${path} and act on it.`;
}

/** The line to type for a text: the text itself where that is safe, or else a pointer to it in `folder`. */
export function lineFor(
  text: string,
  folder: string,
  intro = "You have a message.",
): { line: string; file?: string } {
  const clean = checkedText(text);
  if (clean.length <= 2 * MAX_COLUMNS && isSafeLine(clean.trim())) return { line: clean.trim() };
  const file = frozenPath(folder, "message", clean);
  const line = pointerTo(file, intro);
  freeze(file, `${clean}\n`);
  return { line, file };
}
