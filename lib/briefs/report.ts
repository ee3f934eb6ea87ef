import { Fault } from "../util/fault.ts";
import { MIB, readText } from "../util/input.ts";
import { plain } from "../util/text.ts";
import { type Fields, settleFields } from "./reader/fields.ts";
import { type GateRun, gateRunsIn } from "./reader/gates.ts";
import { type Item, listingOf, textOf } from "./reader/items.ts";
import { isFailing, isNone, type Label, labelOf } from "./reader/labels.ts";
import { describe, isBlank, MARKER, type Objection, withoutMarkup } from "./reader/lines.ts";
import {
  doubtsAboutItem,
  doubtsAboutProse,
  doubtsAfterVerdict,
  hasFailingLabel,
  LABELS_OF,
  mayBeUnmeant,
  objectionsToGates,
} from "./reader/objections.ts";
import { type BodyLine, groupLabelOf, outlineOf, type Section, type SectionName } from "./reader/outline.ts";

export type Severity = "blocking" | "advisory";

export interface Finding {
  /** From 1, in the report's order. */
  number: number;
  label: Severity;
  text: string;
}

/** A line of a passing report that is not plainly a pass. Its author's word can settle it. */
export interface Doubt {
  /** The line without its marker and label, by which it is known again in a corrected report. */
  text: string;
  message: string;
}

export interface Report extends Fields {
  /** A weakened test that the report calls unjustified is among them, as a blocking one. */
  findings: Finding[];
  met: string[];
  unmet: string[];
  /** What it says of each weakened test, whether it calls that justified or not. */
  answers: string[];
  /** How many gates it lists, and how many of those it says passed. */
  gates: { listed: number; passed: number };
  /** What the worker is stuck on. */
  blocked: string | undefined;
  /** What is malformed, a sentence each. A report with a problem proves nothing, whatever its author says. */
  problems: string[];
  doubts: Doubt[];
  /** It has the line "Confirmed: yes". */
  isConfirmed: boolean;
}

/** A report's lines, by what they are. */
interface Body {
  items: (Item & { section: SectionName })[];
  runs: GateRun[];
  /** Lines that are part of no item or run, by section. */
  prose: Section[];
}

const REPORT_LIMIT = 16 * MIB;
/** Caps memory: each line takes some hundred bytes to hold, however short it is. */
const LINE_LIMIT = 50_000;

function withoutSeal(text: string): string {
  const whole = text.trimEnd();
  const at = whole.lastIndexOf("\n") + 1;
  return /^report[:：]\s*\//i.test(withoutMarkup(whole.slice(at, at + 100))) ? whole.slice(0, at) : whole;
}

function bodyOf(sections: Section[]): Body {
  const parts = sections.map((section) => {
    const { name, lines } = section;
    const listing = LABELS_OF[name] ? listingOf(section) : undefined;
    const gates = name === "gates" ? gateRunsIn(lines) : undefined;
    return {
      items: listing?.items.map((item) => ({ ...item, section: name })) ?? [],
      runs: gates?.runs ?? [],
      prose: { ...section, lines: (listing ?? gates)?.others ?? lines },
    };
  });
  return {
    items: parts.flatMap(({ items }) => items),
    runs: parts.flatMap(({ runs }) => runs),
    prose: parts.map(({ prose }) => prose),
  };
}

/** Lines with a failing label that belong to no failing item. All sections are searched, code blocks included. */
function strayLabels(sections: Section[], { items }: Body): BodyLine[] {
  const failing = items.filter(({ label }) => isFailing(label));
  const accounted = new Set(failing.flatMap(({ first, below }) => [first, ...below]));
  const isTally = (line: BodyLine): boolean => failing.length > 0 && /^blocking\W{1,4}\d/i.test(line.text);
  return sections
    .flatMap(({ lines }) => lines)
    .filter((line) => !accounted.has(line) && hasFailingLabel(line) && !isTally(line));
}

function asItem(line: BodyLine): Item {
  const { label, rest } = labelOf(line) ?? {};
  const isOwn = isFailing(label) && rest !== undefined;
  const opening = isOwn ? rest : line.raw.trim().replace(MARKER, "");
  return { label: isOwn ? label : "blocking", first: line, opening, below: [] };
}

/** A developer is asked to see a test fail first, so only its last run of each command counts. */
function runsThatCount(role: string | undefined, runs: GateRun[]): GateRun[] {
  if (role !== "developer") return runs;
  return [...new Map(runs.map((run) => [run.command || run.first.raw, run])).values()];
}

/** What contradicts a verdict of pass. */
function contradictions(items: Item[], strays: BodyLine[], runs: GateRun[]): Objection[] {
  const advice =
    "the verdict is pass, but this has a failing label. If it still holds, list it under Findings and make the verdict fail. If it does not, describe it without the label";
  const unsure = items.filter((item) => isFailing(item.label) && mayBeUnmeant(item));
  const isExplained = items.some(({ label }) => isFailing(label));
  return [
    ...[...strays, ...unsure.map(({ first }) => first)].map((line) => ({ line, advice })),
    ...(isExplained ? [] : objectionsToGates(runs, "fail")),
  ];
}

function doubtsAbout({ items, prose }: Body, runs: GateRun[], verdictAt: number): Objection[] {
  const objections = [
    ...items.filter(({ label }) => !isFailing(label)).flatMap(doubtsAboutItem),
    ...doubtsAfterVerdict(prose[0]?.lines ?? [], verdictAt),
    ...objectionsToGates(runs, "unclear"),
    ...prose.flatMap(({ name, lines }) => {
      const said = lines.filter(
        (line) => !(LABELS_OF[name] && groupLabelOf(line)) && !isNone(labelOf(line)?.rest ?? line.text),
      );
      return name === "pull request" ? [] : doubtsAboutProse(said, name === "head");
    }),
  ];
  const onePerLine = new Map(objections.map((each) => [each.line.number, each]));
  return [...onePerLine.values()].sort((a, b) => a.line.number - b.line.number);
}

function toDoubt(objection: Objection): Doubt {
  const text = withoutMarkup(objection.line.raw.trim().replace(MARKER, "")).replace(/^\[[^\]]{0,30}\] ?/, "");
  return { text, message: describe(objection) };
}

function problemsOfForm(sections: Section[], { items }: Body): string[] {
  const listed = sections.filter(({ name }) => name === "findings");
  const unlabelled = items
    .filter(({ label }) => !label)
    .map(({ first, section }) =>
      describe({ line: first, advice: `this is labelled neither ${LABELS_OF[section]}` }),
    );
  if (listed.length === 0) return [...unlabelled, "It has no Findings section"];
  const isEmpty = listed.every(({ lines }) => lines.every((line) => isBlank(line) || line.isCode));
  return isEmpty ? [...unlabelled, "Its Findings section is empty, where it should say None"] : unlabelled;
}

function blockedOn(sections: Section[], verdict: Report["verdict"]): string | undefined {
  const said = sections
    .filter(({ name }) => name === "blocked")
    .map(({ lines }) => lines.flatMap(({ raw, isFence }) => (isFence ? [] : raw)))
    .map((rows) => rows.join("\n").trim())
    .filter((text) => !isNone(text));
  if (said.length === 0 && verdict !== "blocked") return undefined;
  return said.join("\n").trim() || "It gives no reason";
}

/** Whether the report, with its author's own labels, keeps the change back. */
export function statesFailure({
  findings,
  unmet,
  blocked,
}: Pick<Report, "findings" | "unmet" | "blocked">): boolean {
  return findings.some(({ label }) => label === "blocking") || unmet.length > 0 || blocked !== undefined;
}

const unreadable = (problem: string): Report => ({ ...parseReport(""), problems: [problem] });

/** Never throws, and takes time in proportion to the text. */
export function parseReport(text: string): Report {
  if (text.split("\n", LINE_LIMIT + 1).length > LINE_LIMIT)
    return unreadable(
      `It has more than the limit of ${LINE_LIMIT} lines. Put long output in a file beside it`,
    );
  const { stated, sections } = outlineOf(withoutSeal(plain(text).replace(/^\ufeff/, "")));
  const { fields, problems } = settleFields(stated);
  const body = bodyOf(sections);
  const strays = strayLabels(sections, body);
  const runs = runsThatCount(fields.role, body.runs);
  const saysPass = fields.verdict === "pass";
  // A report that fails anyway is not sent back for a finding that is only in the wrong place.
  const items = [...body.items, ...(saysPass ? [] : strays.map(asItem))];
  items.sort((a, b) => a.first.number - b.first.number);
  const labelled = (...wanted: Label[]): Item[] =>
    items.filter(({ label }) => label && wanted.includes(label));
  const result = {
    findings: labelled("blocking", "advisory", "unjustified").map(
      (item, at): Finding => ({
        number: at + 1,
        label: item.label === "advisory" ? "advisory" : "blocking",
        text: `${item.label === "unjustified" ? "Weakened without good reason: " : ""}${textOf(item)}`,
      }),
    ),
    unmet: labelled("unmet").map(textOf),
    blocked: blockedOn(sections, fields.verdict),
  };
  const contradicted = saysPass ? contradictions(body.items, strays, runs) : [];
  const named = new Set(contradicted.map(({ line }) => line.number));
  // All that may need a question is raised together, so that one question is enough.
  const mayPass = contradicted.length > 0 || (fields.verdict !== "fail" && !statesFailure(result));
  const verdictAt = stated.find(({ name }) => name === "verdict")?.line.number ?? Number.POSITIVE_INFINITY;
  const doubted = mayPass ? doubtsAbout(body, runs, verdictAt) : [];
  const hasPassed = (run: GateRun): boolean => run.result === "pass" || run.isLabelledPass;
  return {
    ...fields,
    ...result,
    met: labelled("met").map(textOf),
    answers: labelled("justified", "unjustified").map(textOf),
    gates: { listed: runs.length, passed: runs.filter(hasPassed).length },
    problems: [...problems, ...problemsOfForm(sections, body), ...contradicted.map(describe)],
    doubts: doubted.filter(({ line }) => !named.has(line.number)).map(toDoubt),
    isConfirmed: stated.some(({ name }) => name === "confirmed"),
  };
}

/** Gives the report and its text. A file that is missing, too large or not text has that one problem. */
export function readReport(path: string): Report & { text: string } {
  try {
    const text = plain(readText(path, { what: "report", code: "report_error", limit: REPORT_LIMIT }));
    return { ...parseReport(text), text };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { ...unreadable(error.message), text: "" };
  }
}
