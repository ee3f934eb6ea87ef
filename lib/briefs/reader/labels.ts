import { anyOf, asciiPunctuation, type Line, SEEN, saysOnly, withoutMarkup } from "./lines.ts";
import { CONTRAST } from "./prose.ts";

const SPELLINGS = {
  blocking: "(?:blocking|blockers?)(?: (?:findings?|issues?))?",
  advisory: "(?:advisory|advisories|non-?blocking)(?: (?:findings?|issues?))?",
  unmet: "unmet|not met|part(?:ial)?ly met",
  met: "met",
  unjustified: "unjustified|not justified",
  justified: "justified",
};

export type Label = keyof typeof SPELLINGS;

export interface Labelled {
  label: Label;
  /** The rest of the line, whole. */
  rest: string;
}

const FORMS = Object.entries(SPELLINGS).map(([label, words]): [Label, RegExp] => [
  label as Label,
  new RegExp(`^(?:[[(] ?(?:${words}) ?[\\])]:?|(?:${words})(?: \\(?\\d+\\)?)?(?: ?[:—–]| -|\\.?$))`, "i"),
]);

const FAILING = `${SPELLINGS.blocking}|${SPELLINGS.unmet}|${SPELLINGS.unjustified}`;
/** In square brackets with or without other words, alone in round ones, or as the value of a key. */
const FAILING_ANYWHERE = new RegExp(
  `\\[(?:[^\\][]{0,40}[,/|:;] ?| )?(?:${FAILING})\\b[^\\][]{0,40}\\]|\\((?:${FAILING})\\)|\\w: ?(?:${FAILING})\\.?$`,
  "i",
);

/** Such as the `F1.` of `F1. [blocking] …`. */
const OWN_NUMBER = /^(?:[a-z]{1,2}-?|finding |#)\d{1,3}[.:)]? (?=\[)/i;

export function isFailing(label: Label | undefined): boolean {
  return label === "blocking" || label === "unmet" || label === "unjustified";
}

function textAfter(raw: string, label: string): string {
  const [word = ""] = /[a-z]+(?=[^a-z]*$)/i.exec(label) ?? [];
  const rest = raw.slice(raw.indexOf(word) + word.length);
  return rest.replace(/^(?: ?[\])］）】]|[*_:：]|`(?=[\s:]))*(?: +[—–-](?= ))?/, "").trim();
}

/** Reads `[blocking] …`, `Blocking: …`, `**blocking** …`, or a table's row with a label in a cell of its own. */
export function labelOf(line: Line): Labelled | undefined {
  const bold = /^[-*+\s\d.)]{0,12}\*\*([a-z -]{3,20})\*\*/i.exec(line.raw)?.[1];
  for (const [label, form] of FORMS) {
    const cell = line.cells.find((each) => form.test(each.slice(0, SEEN)));
    const isEmptyCount = line.cells.length === 2 && line.cells.some(isNone);
    if (cell) return { label, rest: isEmptyCount ? "None" : line.cells.join(" | ") };
    const found = form.exec(line.text.replace(OWN_NUMBER, ""))?.[0] ?? (bold && form.exec(bold)?.[0]);
    if (found) return { label, rest: textAfter(line.raw, found) };
  }
  return undefined;
}

/** Whether a failing label stands anywhere in the text, not only at its start. */
export function holdsFailingLabel(text: string): boolean {
  return FAILING_ANYWHERE.test(withoutMarkup(asciiPunctuation(text)));
}

const NONE = /^\W*(?:none|nothing|n\/a|0|no|not blocked|there are no|I found no)\b/i;
const AFTER_NONE = anyOf(
  [
    "advisory:? \\d+|none|nothing|n/a|0|no|not blocked|there are|I|new|other|further|open|known|or|and|is|are",
    "blocking|advisory|findings?|issues?|blockers?|advisories|found|remain|remaining|identified|to report",
  ],
  "g",
);

/** "None", "No blocking findings." and their like, and no more. */
export function isNone(text: string): boolean {
  const bare = withoutMarkup(text);
  return NONE.test(bare) && saysOnly(bare, AFTER_NONE);
}

/** "None" as a first sentence or before a remark that takes nothing back. The remark is read as prose. */
export function opensWithNone(text: string): boolean {
  const [first = ""] = text.slice(0, SEEN).split(/\. | ?[—–(]| - /);
  return isNone(text) || (isNone(first) && !CONTRAST.test(text));
}
