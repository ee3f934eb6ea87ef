import { looksLikeDialog } from "./dialog.ts";
import { excerpt } from "./rows.ts";

const PROMPT = /[$%#>❯➜»λ›]$|^[➜❯]/;
const QUESTION =
  /[?:]$|[[(][yn](?:es)?(?:\/\w{1,6}){1,4}[\])]|\bpress (?:any|enter|return|a key)|^-+ ?type one of/i;

/** What a new pane's shell is asking, if its last row waits for an answer. */
export function shellQuestion(lines: string[]): string | null {
  const last = lines.at(-1)?.trim() ?? "";
  const asks = QUESTION.test(last) || (!PROMPT.test(last) && looksLikeDialog(lines.slice(-6)));
  return asks ? excerpt(lines, 12) : null;
}

/** A sentence, such as a greeting that a start-up file prints before it reads a key. No shell's prompt looks like one. */
const SENTENCE = /^\W{0,4}\p{Lu}\p{Ll}+(?:,?(?: [\p{L}'’,()-]+)+ ?[.!…>]*|[.!…]+)$/u;

export function endsInSentence(lines: string[]): boolean {
  return SENTENCE.test(lines.at(-1)?.trim() ?? "");
}

/** Prompts come in every shape; these are the common ones. */
export function endsInPrompt(lines: string[]): boolean {
  return PROMPT.test(lines.at(-1)?.trim() ?? "");
}
