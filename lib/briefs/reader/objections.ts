import { fieldsIn } from "./fields.ts";
import { type GateRun, showsFailure } from "./gates.ts";
import type { Item } from "./items.ts";
import { holdsFailingLabel, isFailing, isNone, labelOf } from "./labels.ts";
import { isBlank, type Objection } from "./lines.ts";
import { type BodyLine, groupLabelOf, type SectionName } from "./outline.ts";
import { doubtAboutProse, isNeutralField, soundsLikeTrouble, soundsUnmet } from "./prose.ts";

export const LABELS_OF: Partial<Record<SectionName, string>> = {
  findings: "[blocking] nor [advisory]",
  criteria: "[met] nor [unmet]",
  weakened: "[justified] nor [unjustified]",
};

/** Whether a line that is no failing item has such an item's label all the same. */
export function hasFailingLabel(line: BodyLine): boolean {
  const found = labelOf(line);
  // "Blocking: none" denies the label, and a bare "Blocking:" leaves it to the items below.
  if (found && (isNone(found.rest) || (groupLabelOf(line) && !/[1-9]/.test(line.text)))) return false;
  return isFailing(found?.label) || holdsFailingLabel(line.raw);
}

/** A failing item that may not be meant as one: it calls itself fixed, begins with "none", or is a mere paragraph. */
export function mayBeUnmeant({ first, opening }: Item): boolean {
  const isParagraph = !first.isItem && first.cells.length === 0 && !labelOf(first) && first.level === 0;
  const isCalledFixed = /~~|[(—–:*|-] ?(?:now |is )?(?:fixed|resolved|addressed)\b/i.test(first.raw);
  return isParagraph || isCalledFixed || /^(?:none|0)\b/i.test(opening);
}

function doubtAboutCode(line: BodyLine): string | undefined {
  const fails = fieldsIn(line).some(({ name, value }) => name === "verdict" && !/^pass/i.test(value));
  const isTrouble = fails || showsFailure(line.raw) || /^blocked\b/i.test(line.text);
  return isTrouble ? "this pasted text shows a failure" : undefined;
}

const objection = (line: BodyLine, advice: string | false | undefined): Objection[] =>
  advice ? [{ line, advice }] : [];

/** `isHead`: the lines come before the first section, where a heading is the report's title. */
export function doubtsAboutProse(lines: BodyLine[], isHead = false): Objection[] {
  return lines.flatMap((line) =>
    objection(line, line.isCode ? doubtAboutCode(line) : doubtAboutProse(line, isHead)),
  );
}

/** Text between the verdict and the first section may be a condition on that verdict. */
export function doubtsAfterVerdict(head: BodyLine[], verdictAt: number): Objection[] {
  return head.flatMap((line) => {
    const isRemark = line.number > verdictAt && !line.isCode && !isBlank(line) && !isNeutralField(line);
    return objection(line, isRemark && "this follows the verdict, so it may qualify it");
  });
}

/** Doubts about an item whose label lets the change through, or that has yet to get one. */
export function doubtsAboutItem({ label, first, opening, below }: Item): Objection[] {
  const sounds = label === "met" ? soundsUnmet : soundsLikeTrouble;
  const contradicts = `this ${label ? `is labelled ${label}, but ` : ""}may describe a fault or unfinished work`;
  // An answer about a weakened test is bound to speak of failing and removed tests.
  const isContradicted = (text: string): boolean => label !== "justified" && sounds(text);
  const isLoose = (line: BodyLine): boolean =>
    first.level === 0 && line.indent <= first.indent && !isBlank(line) && !/^\s*[a-z]/.test(line.raw);
  return [
    ...objection(first, isContradicted(opening) && contradicts),
    ...below.flatMap((line) => {
      if (line.isCode) return objection(line, doubtAboutCode(line));
      if (isLoose(line))
        return objection(line, "this has no label, and is not indented under the item above");
      return objection(line, isContradicted(line.raw) && contradicts);
    }),
  ];
}

export function objectionsToGates(runs: GateRun[], result: "fail" | "unclear"): Objection[] {
  const advice = {
    fail: "the verdict is pass, but this gate shows a failure. A gate that fails is a blocking finding; a run that was meant to fail belongs in the Summary",
    unclear: 'this does not plainly say that the gate passed, as "- [pass] `npm test`" does',
  };
  return runs.flatMap((run) => objection(run.first, run.result === result && advice[result]));
}
