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

/** Something that a key would answer: a menu with a cursor, a row of key hints, a yes-or-no. */
export function asksForKey(line: string): boolean {
  const text = unboxed(line);
  return CHOSEN.test(text) || KEY_HINT.test(text) || YES_OR_NO.test(text);
}

/** For rows that no composer follows. */
export function looksLikeDialog(lines: string[]): boolean {
  const last = lines.filter(Boolean).slice(-16);
  const texts = last.map(unboxed);
  return (
    last.some(asksForKey) ||
    (texts.some((text) => QUESTION.test(text)) && texts.some((text) => ANSWER.test(text)))
  );
}

/** For the rows between a transcript and a live composer, where a reply's list or question is no dialog. */
export function dialogAboveComposer(lines: string[]): boolean {
  const spoken = lines.filter(Boolean);
  const edge = spoken.findLastIndex(isEdge);
  const panel = edge < 0 ? [] : spoken.slice(edge + 1).map(unboxed);
  const hasMenu = panel.some((text) => QUESTION.test(text)) && panel.some((text) => ENTRY.test(text));
  const hasCursor = spoken.some(
    (line, at) => CHOSEN.test(unboxed(line)) && ENTRY.test(unboxed(spoken[at + 1] ?? "")),
  );
  return hasMenu || hasCursor || [...panel, ...spoken.slice(-2)].some(asksForKey);
}
