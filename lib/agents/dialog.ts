import { BOX, RULE } from "./composer.ts";
import { unboxed } from "./rows.ts";

/** A menu entry with the cursor on it. */
const CHOSEN = /^(?:[❯›>●→] {0,2}\d{1,2}[.)] \S|[❯›] (?:Yes|No)\b|\w{1,2} \([○●◉]\) \S)/;
const ENTRY = /^\d{1,2}[.)] \S/;
const KEY_HINT =
  /(?:^|· )(?:press )?(?:enter (?:to )?(?:confirm|continue|select|submit|save|stay)|esc(?: to)? (?:cancel|close|back|go back|exit)|tab to amend|send or clear your message)\b|^←→ .* esc$/i;
const YES_OR_NO = /[[(]y(?:es)?\/no?[\])][\s:?]*$|\[Yes\].*\[No\]/i;
const QUESTION =
  /^(?:do you (?:want|trust)|would you like|allow\b|trust this|run this|(?:\W+ )?(?:workspace trust|permission required))/i;
const ANSWER =
  /^(?:[→▶❯›>●] ?)?(?:\d[.)] |\[\w\] )?(?:yes|no|allow (?:once|always)|deny|reject|trust|run|skip|quit)\b[^?]*$/i;

const isEdge = (line: string): boolean => RULE.test(line) || /^▔{8}/.test(line) || BOX.top.test(line);

/** Whether a row invites a key: a menu entry with the cursor on it, key hints, or a yes-or-no question. */
export function asksForKey(line: string): boolean {
  const text = unboxed(line);
  return CHOSEN.test(text) || KEY_HINT.test(text) || YES_OR_NO.test(text);
}

/** Whether a screen that shows no composer ends in a dialog. */
export function looksLikeDialog(lines: string[]): boolean {
  const last = lines.filter(Boolean).slice(-16);
  const texts = last.map(unboxed);
  return (
    last.some(asksForKey) ||
    (texts.some((text) => QUESTION.test(text)) && texts.some((text) => ANSWER.test(text)))
  );
}

/** Whether a dialog stands above a composer. This is stricter, since a reply there may hold a list or a question. */
export function dialogAboveComposer(lines: string[]): boolean {
  const filled = lines.filter(Boolean);
  const edge = filled.findLastIndex(isEdge);
  const panel = edge < 0 ? [] : filled.slice(edge + 1).map(unboxed);
  const hasMenu = panel.some((text) => QUESTION.test(text)) && panel.some((text) => ENTRY.test(text));
  const hasCursor = filled.some(
    (line, at) => CHOSEN.test(unboxed(line)) && ENTRY.test(unboxed(filled[at + 1] ?? "")),
  );
  return hasMenu || hasCursor || [...panel, ...filled.slice(-2)].some(asksForKey);
}

const GIST_ROWS = 4;

/** What a dialog asks, for where there is no room for all of it: the rows just above its choices, without frames. */
export function dialogGist(dialog: string): string {
  const rows = dialog
    .split("\n")
    .map((line) => line.replace(/^[\s│┃]+|[\s│┃]+$/g, ""))
    .filter((text) => /[\p{L}\d]/u.test(text));
  const isChoice = (text: string): boolean => [CHOSEN, ENTRY, ANSWER].some((pattern) => pattern.test(text));
  const lastChoice = rows.findLastIndex(isChoice);
  const end = rows.findLastIndex((text, at) => at < lastChoice && !isChoice(text));
  return rows
    .slice(0, end < 0 ? undefined : end + 1)
    .slice(-GIST_ROWS)
    .join("\n");
}
