/** What one line of a report is, however a model has dressed it. */
export interface Line {
  raw: string;
  /** Without list marker, heading marks, emphasis or leading symbols. */
  text: string;
  indent: number;
  /** 1 to 6 for a heading, 7 for a line that is all bold, otherwise 0. */
  level: number;
  isItem: boolean;
  isFence: boolean;
  cells: string[];
}

export type Label = "blocking" | "advisory" | "met" | "unmet";

/** Patterns see only this much of a line, which keeps the parser linear. */
const SEEN = 400;
const MARKER = /^(?:[-*+•]|\d{1,3}[.)])\s+/;
const SYMBOLS = /^(?:\s|\ufe0f|\u200b|\p{Extended_Pictographic}|[✓✗✘])+/u;

export function undressed(text: string): string {
  return text
    .replace(/[*`]|__/g, "")
    .replace(SYMBOLS, "")
    .trim()
    .replace(/^_|_$/g, "");
}

/** A model that writes in Chinese or Japanese punctuates the report's own words in that way too. */
export function narrowed(text: string): string {
  return text
    .replace(/[\u00a0\u3000\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replaceAll("【", "[")
    .replaceAll("】", "]");
}

export function toLine(raw: string): Line {
  const start = raw.trimStart();
  const seen = narrowed(start.slice(0, SEEN)).replace(/^[>\s]+/, "");
  const [hashes = ""] = /^#{1,6}(?!#)/.exec(seen) ?? [];
  const body = seen.slice(hashes.length).trim();
  const isBold = /^(\*\*|__)[^*_]+\1:?$/.test(body);
  return {
    raw,
    text: undressed(undressed(body.replace(MARKER, "")).replace(MARKER, "")),
    indent: raw.length - start.length,
    level: hashes.length || (isBold ? 7 : 0),
    isItem: MARKER.test(body),
    isFence: /^(?:`{3,}[^`]*|~{3,}.*)$/.test(seen),
    cells: seen.startsWith("|") ? narrowed(start).split("|").map(undressed).filter(Boolean) : [],
  };
}

const LABELS: [Label, string][] = [
  ["blocking", "(?:blocking|blockers?)(?: (?:findings?|issues?))?"],
  ["advisory", "(?:advisory|advisories|non-?blocking)(?: (?:findings?|issues?))?"],
  ["unmet", "unmet|not met|part(?:ial)?ly met|partial"],
  ["met", "met"],
];

const LABEL_FORMS = LABELS.map(([label, words]): [Label, RegExp] => [
  label,
  new RegExp(`^(?:[[(] ?(?:${words}) ?[\\])]:?|(?:${words})(?: \\(?\\d+\\)?)?(?: ?[:—–]| -|\\.?$))`, "i"),
]);

/** Such as the `F1.` of `F1. [blocking] …`. */
const OWN_NUMBER = /^(?:[a-z]{1,2}-?|finding |#)\d{1,3}[.:)]? (?=\[)/i;

export interface Labelled {
  label: Label;
  /** The rest of the line, whole. */
  rest: string;
}

function after(raw: string, label: string): string {
  const [word = ""] = /[a-z]+(?=[^a-z]*$)/i.exec(label) ?? [];
  const rest = raw.slice(raw.indexOf(word) + word.length);
  return rest.replace(/^(?: ?[\])］）】]|[*_:：]|`(?=[\s:]))*(?: +[—–-](?= ))?/, "").trim();
}

/** `[blocking] …`, `Blocking: …`, `**blocking** …`, or a table's row with a label in a cell of its own. */
export function labelOf(line: Line): Labelled | undefined {
  const bold = /^[-*+\s\d.)]{0,12}\*\*([a-z -]{3,20})\*\*/i.exec(line.raw)?.[1];
  for (const [label, form] of LABEL_FORMS) {
    const cell = line.cells.find((each) => form.test(each.slice(0, SEEN)));
    if (cell) return { label, rest: line.cells.join(" | ") };
    const found = form.exec(line.text.replace(OWN_NUMBER, ""))?.[0] ?? (bold && form.exec(bold)?.[0]);
    if (found) return { label, rest: after(line.raw, found) };
  }
  return undefined;
}

const NONE =
  /^\(?(?:none|nothing|n\/a|0|not blocked|(?:there are )?no (?:new |other |further )?(?:blocking (?:or advisory )?|advisory )?(?:findings?|issues?|blockers?|advisories)|no)(?: (?:found|remain|remaining|identified|to report))?\)?/i;
const RESERVATION =
  /\b(?:but|except|however|apart|aside|other than|besides|although|though|only|still|yet)\b/i;

/** "None" and its like, and no more. */
export function isNone(text: string): boolean {
  return /^\.?$/.test(undressed(text.slice(0, SEEN)).replace(NONE, ".").replace("..", ".") || "empty");
}

/** "None", perhaps with a remark after it that takes nothing back. */
export function opensWithNone(text: string): boolean {
  const seen = undressed(text.slice(0, SEEN));
  const remark = seen.replace(NONE, "");
  return isNone(text) || (remark !== seen && /^(?:\. | ?[—–(]| - )/.test(remark) && !RESERVATION.test(text));
}
