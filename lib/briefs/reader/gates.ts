import { isNone } from "./labels.ts";
import { anyOf, asciiPunctuation, isBlank, MARKER, saysOnly } from "./lines.ts";
import type { BodyLine } from "./outline.ts";
import { soundsLikeTrouble } from "./prose.ts";

/** One line of the Gates section, with whatever is nested or pasted below it. */
export interface GateRun {
  first: BodyLine;
  command: string;
  result: "pass" | "fail" | "unclear";
  /** It has the label `[pass]`, whatever else it says. */
  isLabelledPass: boolean;
}

const COUNT = "\\d[\\d,.]{0,12}";
const ZERO_FAULTS =
  "fail\\w*|errors?|warnings?|issues?|problems?|offen[sc]es|violations|diffs?|changes|output";

/** A line passes only if it has one of these. */
const PASS = new RegExp(
  `[✅✓✔]|${anyOf([`(?<!\\b(?:0|no|none) (?:tests? )?)(?:pass(?:e[sd]|ing)?|ok|green|clean|succe(?:ss(?:ful(?:ly)?)?|eded|eds))|exit(?:s|ed)?(?: with)?(?: code| status)?:? 0|(?:no|0) (?:${ZERO_FAULTS})`]).source}`,
  "iu",
);

/** Without a `[pass]` label, a line passes only if these are all its other words. */
const PLAIN_DETAIL = anyOf(
  [
    `(?:no|0|zero) (?:\\w+ )?(?:${ZERO_FAULTS})|(?:${ZERO_FAULTS}|skipped):? 0`,
    `${COUNT} (?:skipped|ignored|warnings?)|skipped: ${COUNT}|${COUNT} ?(?:m?s|m|min|seconds?)?`,
    "pass(?:e[sd]|ing)?|ok|green|clean(?:ly)?|succe(?:ss(?:ful(?:ly)?)?|eded|eds)|exit(?:s|ed)?|code|status|result",
    "tests?|specs?|suites?|examples?|cases?|checks?|assertions?|files?|packages?|source|build|builds|coverage|total|new",
    "all|both|and|lint|typecheck|in|of|with|across|the|run|ran|found|detected|checked|inspected|after|now|it|fix|change|final|last",
  ],
  "g",
);

/** The result itself is a word for failure, not a mention of one. */
const FAILED = /^\W{0,8}(?:fail(?:s|ed|ing)?|red)\b(?!:? 0)|[:—–] ?fail(?:s|ed)?\W{0,4}$/i;

/** A line's name for its gate is free, so these are looked for there too. */
const NOT_RUN = /^\W{0,8}skip|\b(?:not|never|should|would|\w+n't|0 (?:passed|tests(?! fail)))\b/i;

/** What a test runner prints for a failure. */
const FAILURE =
  /[❌✗✘]|\bFAIL(?:ED|URE)?\b(?!:? 0)|\b[1-9]\d{0,9} (?:tests? )?(?:[Ff]ail|[Ee]rror)|\b(?:[Ff]ail(?:ed|ures)?|[Ee]rrors)[:=] ?[1-9]|\bfail [1-9]|\b[Ee]xit(?:s|ed)?(?: with)?(?: code| status)?:? [1-9]/u;

export const showsFailure = (text: string): boolean => FAILURE.test(asciiPunctuation(text));

/** Splits "`npm test`: passes", "Lint: ok" or "npm test passes" into the gate and what is said of it. */
function split(text: string): { command: string; said: string } {
  const code = /`[^`]{1,400}`/.exec(text);
  const separator = /: | [—–→|-] |\t/.exec(text.slice(0, 400))?.index;
  const codeEnd = code && code.index <= (separator ?? text.length) ? code.index + code[0].length : undefined;
  const name = text.slice(0, codeEnd ?? separator ?? PASS.exec(text)?.index ?? 0);
  const marks = name.replace(/`[^`]*`/g, "").match(/[✅✓✔❌✗✘]/gu) ?? [];
  return { command: code?.[0] ?? name, said: `${marks.join("")} ${text.slice(name.length)}` };
}

function resultOf(first: BodyLine, below: BodyLine[]): GateRun {
  const bare = asciiPunctuation(first.raw).trim().replace(MARKER, "").replace(/\*/g, "").replace(/^\| ?/, "");
  const [tag = "", label = ""] = /^\W{0,4}\[([a-z ]{1,20})\]:?/i.exec(bare) ?? [];
  const text = bare.slice(tag.length).trim();
  const { command, said } = split(text);
  const isLabelledPass = /^(?:pass(?:ed)?|ok|x)$/i.test(label);
  const run = (result: GateRun["result"]): GateRun => ({ first, command, result, isLabelledPass });
  const details = below.map(({ raw }) => raw);
  const isShort = [...said.matchAll(/\b(\d{1,9})(?:\/| of )(\d{1,9})\b/g)].some(
    ([, some, all]) => some !== all,
  );
  const saysFailed = /^fail/i.test(label) || FAILED.test(said);
  if (saysFailed || [tag, said, ...details].some(showsFailure)) return run("fail");
  const prose = [text, ...below.flatMap(({ raw, isCode }) => (isCode ? [] : raw))];
  if (isShort || NOT_RUN.test(text.replace(/`[^`]{0,400}`/g, "")) || prose.some(soundsLikeTrouble))
    return run("unclear");
  if (isLabelledPass) return run("pass");
  const result =
    /[\p{L}✅✓✔]/u.test(said) && !first.isCode ? said : (details.find((raw) => PASS.test(raw)) ?? "");
  return run(
    !label && PASS.test(result) && saysOnly(result.replace(/and `[^`]{1,400}`/g, ""), PLAIN_DETAIL)
      ? "pass"
      : "unclear",
  );
}

/** Gives the runs, and the lines that belong to none. */
export function gateRunsIn(lines: BodyLine[]): { runs: GateRun[]; others: BodyLine[] } {
  const groups: { first: BodyLine; below: BodyLine[] }[] = [];
  const others: BodyLine[] = [];
  for (const line of lines.filter((each) => !isBlank(each))) {
    const last = groups.at(-1);
    const leadsIn = !line.isItem && line.text.endsWith(":") && !line.raw.includes("`");
    if (last && (line.isCode || line.indent > last.first.indent)) last.below.push(line);
    else if (line.isFence || leadsIn || isNone(line.text)) others.push(line);
    else groups.push({ first: line, below: [] });
  }
  return { runs: groups.map(({ first, below }) => resultOf(first, below)), others };
}
