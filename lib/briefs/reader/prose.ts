import { anyOf, asciiPunctuation, type Line, saysOnly } from "./lines.ts";

// Prose cannot be understood by a program. These checks only choose the lines that are worth a question to
// their author: they never make a report pass, and never make one fail.

/** Words that hold a change back or admit unfinished work, in any sentence. */
const WITHHOLDS = anyOf([
  "(?:must|needs?|ha(?:s|ve) to|should)(?: to)?(?: be| an?)?[ -](?:fix|address|resolv|correct|rework|revert)\\w*",
  "(?:before|until|prior to)(?: \\w+){0,3} (?:merg|releas|ship|land)\\w*",
  "request\\w* changes|changes (?:are )?(?:requested|required|needed)|needs? (?:more )?(?:work|changes)|hold off|no-go",
  "on (?:the )?condition|conditional(?:ly)? (?:pass|approv)\\w*|reservations|rework\\w*|no tests? (?:covers?|for)",
  "(?:\\w*n't|cannot|not|never)(?: yet| be| been| fully| actually| get)* (?:merg|ship|approv|ready|safe|sure|met|verif|check|test|run|ran|tr[iy]|implement|fix|address|resolv|finish|complet|done|pass|work)\\w*",
  "could ?n[o']t(?! find| reproduce)|unable|unresolved|unverified|untested|incomplete|partially|partly|assumed",
  "still (?:\\w+ )?(?:present|open|there|holds|stands|fail\\w*|missing|red)",
]);

/** Words for a fault. They are plain where the sentence denies the fault, or puts it in the past. */
const FAULT = anyOf(
  [
    "block(?:s|ed|ing|ers?)|unmet|fail(?:s|ed|ing|ures?)?|showstoppers?|critical|serious|severe|major",
    "bugs?|defects?|problems?|flaws?|concerns?|broken?|breaks|crash\\w*|hangs|panics|wrong(?:ly)?|incorrect(?:ly)?",
    "regressions?(?! tests?)|vulnerab\\w+|injection|insecure|unsafe|leaks?|race|deadlocks?|corrupt\\w*|data loss|loses",
    "missing|lacks|throws|by zero|silently|severity",
  ],
  "g",
);
const DENIES = anyOf([
  "no|non|not|nor|none|nothing|never|neither|without|0|zero|\\w+n't|avoids?|prevents?|instead of|rather than",
]);
const DENIED_AFTER = /^(?: 0|(?: \w+)?(?:: ?| (?:is|are) )(?:0|none|no|avoided|handled))\b/i;
const IN_THE_PAST = anyOf([
  "fixed|fixes|resolved|addressed|gone|no longer|used to|previously|reproduced|reverted",
  "(?:without|before) (?:it|the (?:fix|change|patch))|as (?:expected|intended|designed|(?:it|they) should|the issue)|on (?:main|the base)",
  "fails? (?:cleanly|fast|early|with an? (?:\\w+ )?(?:error|message))",
]);
const NOT_YET = anyOf(["will|once|when|until|if|introduces?|new (?:bug|problem)"]);
export const CONTRAST = anyOf(["but|however|except|although|though|apart from|other than"]);
const CLAUSE_END = new RegExp(`[,:—–(]|\\b(?:and|so|which|because)\\b|${CONTRAST.source}`, "iu");

export const WARNING_SIGN = /[❌✗✘⛔🚫🛑🔴🟠⚠❗🚨]/u;
const OWN_TAG = /^\[(?!x\]|pass\]|advisory\]|met\])[^\]]{0,30}\](?!\()/i;

/** Words that nearly every English sentence has one of, and that other languages lack. */
const ENGLISH = anyOf([
  "the|and|to|of|is|are|it|its|with|for|that|this|not|be|all|any|by|from|at|now|only|both|each|one|than|\\w{2,}(?:ed|ing|ly)",
]);
const WORDS_TO_TELL = 6;

/** Such as "Recommendation:" at the start of a paragraph. */
const RUN_IN_TITLE = /^(\p{L}+(?: \p{L}+)?):(?!\S|.{0,2}\b(?:0|none)\b)/iu;
const NEUTRAL_TITLE = anyOf(
  [
    "what|how|why|I|was|were|did|is|the|and|of|to|not|my|other|additional|further|beyond|out|left|made|chose|raised?",
    "summary|overview|notes?|details?|context|scope|approach|method|environment|setup|evidence|conclusion|assessment",
    "changes?|changed|commits?|files?|decisions?|design|implementation|tests?|testing|coverage|docs|documentation",
    "checked|checks|examined|reviewed|review|verified|verification|tested|tried|ran|criteria|edge cases|strengths",
    "overall|open questions|saw|advisory|advisories|role|mode|branch|sha|base|range|diff|pushed|issue|phase|date|worktree",
  ],
  "g",
);

/** Blanks out code, quotations, links and paths, which are not the author's own statements. */
function ownWords(text: string): string {
  return asciiPunctuation(text)
    .replace(/`[^`]{0,400}`|"[^"]{0,400}"|“[^”]{0,400}”/g, "_")
    .replace(/\S+/g, (word) =>
      /\w[/_.]\w/.test(word.slice(0, 400)) ? `_${word.slice(-1).replace(/\w/, "")}` : word,
    )
    .replace(/\*/g, "");
}

function namesFault(sentence: string): boolean {
  if (IN_THE_PAST.test(sentence) && !CONTRAST.test(sentence) && !NOT_YET.test(sentence)) return false;
  for (const { index, 0: word } of sentence.matchAll(FAULT)) {
    const clause =
      sentence
        .slice(Math.max(0, index - 80), index)
        .split(CLAUSE_END)
        .at(-1) ?? "";
    const after = sentence.slice(index + word.length, index + word.length + 40);
    if (!DENIES.test(clause) && !DENIED_AFTER.test(after)) return true;
  }
  return false;
}

const withholds = (text: string): boolean => WARNING_SIGN.test(text) || WITHHOLDS.test(text);

/** Whether the text may be saying that something is wrong. */
export function soundsLikeTrouble(text: string): boolean {
  const words = ownWords(text);
  return withholds(words) || words.split(/[.!?;](?:\s|$)/).some(namesFault);
}

/** Whether a criterion has a reservation. Words such as "error" do not count, since it may restate the issue. */
export function soundsUnmet(text: string): boolean {
  const words = ownWords(text);
  return withholds(words) || CONTRAST.test(words) || /\bFAIL|\b(?:fail(?:s|ed)|crashes)\W{0,4}$/.test(words);
}

/** Whether the text seems not to be English, the only language that the patterns above know. */
function isForeign(text: string): boolean {
  const words = ownWords(text);
  const isLong = (words.match(/\p{L}{2,}/gu) ?? []).length >= WORDS_TO_TELL;
  return (isLong || /[^\P{L}\p{Script=Latin}]{4}/u.test(words)) && !ENGLISH.test(words);
}

/** Whether the line is one more field, such as "Issue: #7". */
export function isNeutralField({ text }: Line): boolean {
  const name = /^([\p{L} ]{1,20}):/u.exec(text)?.[1];
  return name !== undefined && saysOnly(name, NEUTRAL_TITLE);
}

/** Why a line outside the labelled items deserves a question, if it does. */
export function doubtAboutProse(line: Line, mayBeTitle: boolean): string | undefined {
  if (OWN_TAG.test(line.text)) return "this has a label that the form does not have";
  if (soundsLikeTrouble(line.raw)) return "this may describe a fault or unfinished work";
  const title = line.level > 0 ? line.text : line.isItem ? undefined : RUN_IN_TITLE.exec(line.text)?.[1];
  if (title && !mayBeTitle && !saysOnly(title, NEUTRAL_TITLE))
    return "the form has no such heading, so it may stand over a finding";
  return isForeign(line.raw) ? "this is not in English, so it could not be checked for a finding" : undefined;
}
