import { fieldsIn, type Stated, verdictOf } from "./fields.ts";
import { isFailing, isNone, type Label, labelOf } from "./labels.ts";
import { BOLD, isBlank, type Line, SEEN, toLine } from "./lines.ts";

/** `head` comes before the first section, and `prose` is the Summary or a section that the form does not have. */
export type SectionName =
  "head" | "findings" | "criteria" | "gates" | "weakened" | "blocked" | "pull request" | "prose";

export interface BodyLine extends Line {
  /** It is inside a code block, or one of the block's two fences. */
  isCode: boolean;
}

export interface Section {
  name: SectionName;
  level: number;
  lines: BodyLine[];
}

export interface Outline {
  stated: Stated[];
  sections: Section[];
}

const TITLES: [SectionName, RegExp][] = [
  ["findings", /^(?:review |new )?findings(?: \(\w+\))?(?::\s*(.*)|)$/i],
  ["criteria", /^(?:acceptance )?criteria(?: \(.*\))?(?::\s*(.*)|)$/i],
  ["gates", /^gates(?: run)?(?::\s*(.*)|)$/i],
  ["weakened", /^weakened tests(?::\s*(.*)|)$/i],
  ["prose", /^summary(?::\s*(.*)|)$/i],
];
/** "Blocked users" is about the feature, and "Blocked on the API key" about the worker. */
const BLOCKED = /^(?:BLOCKED\b[\s:.!—–-]*|[Bb]locked(?:\s*[:.!—–-]+\s*|$| (?=on |by )))(.*)$/;

export const HOME: Record<Label, SectionName> = {
  blocking: "findings",
  advisory: "findings",
  met: "criteria",
  unmet: "criteria",
  justified: "weakened",
  unjustified: "weakened",
};

/** The label of a line such as "### Blocking" or "Advisory (2):", which stands for the items below it. */
export function groupLabelOf(line: Line): Label | undefined {
  const found = labelOf(line);
  const isBare = found && /^\(?\d*\)?:?$/.test(found.rest.replaceAll("*", ""));
  return isBare && !/^[[(]/.test(line.text) ? found.label : undefined;
}

/** A table's header says nothing about the work, unless it is a field or a failing label. */
function isTableHeader(line: Line, next: Line | undefined): boolean {
  const heads = line.cells.length > 0 && next !== undefined && next.cells.length > 0 && isBlank(next);
  return heads && fieldsIn(line).length === 0 && !isFailing(labelOf(line)?.label);
}

/** Sorts a report's lines into fields and sections. Every line that says anything ends up in one of them. */
class Outliner {
  readonly stated: Stated[] = [];
  private section: Section = { name: "head", level: 0, lines: [] };
  readonly sections: Section[] = [this.section];
  /** A field whose value is on the next line. */
  private awaited: Stated | undefined;
  private isInCode = false;
  private isDevelopers = false;
  private hasVerdict = false;

  constructor(lines: Line[]) {
    const lastFence = lines.findLast(({ isFence }) => isFence);
    for (const [at, line] of lines.entries()) {
      // A fence in the head wraps the fields or the whole report, and one that is never closed hides nothing.
      if (line.isFence) this.isInCode = !this.isInCode && this.section.name !== "head" && line !== lastFence;
      if (line.isFence || this.isInCode) this.keep(line, true);
      else if (isBlank(line)) this.keep(line);
      else if (!isTableHeader(line, lines[at + 1])) this.take(line);
    }
  }

  private take(line: Line): void {
    if (this.takeField(line) || this.takeBlocked(line)) return;
    if (this.section.name === "pull request" || !this.takeHeading(line)) this.keep(line);
  }

  private keep(line: Line, isCode = false): void {
    this.section.lines.push({ ...line, isCode });
  }

  /** `rest` is what followed the title on its line, as in "Findings: none". */
  private open(name: SectionName, title: Line, rest?: string): true {
    this.section = { name, level: title.level, lines: [] };
    this.sections.push(this.section);
    if (rest) this.keep(toLine(rest + title.raw.trimStart().slice(SEEN), title.number));
    return true;
  }

  private takeField(line: Line): boolean {
    const { awaited } = this;
    const isHead = this.section.name === "head";
    const stated = fieldsIn(line).filter(
      ({ name, value }) => name === "verdict" || (name === "confirmed" ? /^yes\.?$/i.test(value) : isHead),
    );
    this.awaited = stated.find(({ value }) => value === "");
    for (const each of stated) if (each.value !== "") this.state(each);
    if (!awaited || stated.length > 0) return stated.length > 0 && this.keepRemark(line, stated);
    // A closing "Verdict" heading over a sentence is one more section, not a second statement of the field.
    const isSection = awaited.name === "verdict" && !isHead && !verdictOf(line.text);
    if (isSection) {
      this.open("prose", awaited.line);
      this.keep(awaited.line);
      return false;
    }
    this.state({ ...awaited, value: line.text, line });
    return this.keepRemark(line, [awaited]);
  }

  private state(field: Stated): void {
    this.stated.push(field);
    this.isDevelopers ||= field.name === "role" && /^developer/i.test(field.value);
    this.hasVerdict ||= field.name === "verdict";
  }

  /** Only the verdict is read to its end. What follows another field's value is read as prose. */
  private keepRemark(line: Line, stated: Stated[]): true {
    const hasRemark = ({ name, value }: Stated): boolean =>
      name !== "verdict" && (value || line.text).includes(" ");
    if (stated.some(hasRemark)) this.keep(line);
    return true;
  }

  private takeBlocked(line: Line): boolean {
    const rest = BLOCKED.exec(line.text)?.[1];
    const isTitle = line.level > 0 || /^(?:BLOCKED\b|[Bb]locked:)/.test(line.text);
    if (rest === undefined || !isTitle || line.indent > 1) return false;
    return (line.level === 0 && isNone(rest)) || this.open("blocked", line, rest);
  }

  private takeHeading(line: Line): boolean {
    if (line.indent > 3 || (line.isItem && line.level === 0)) return false;
    for (const [name, title] of TITLES) {
      const found = title.exec(line.text);
      if (found) return this.open(name, line, found[1]);
    }
    const group = groupLabelOf(line);
    if (line.level === 0 && !(isFailing(group) && !/\d/.test(line.text))) return false;
    const { name, level } = this.section;
    if (this.isDevelopers && name !== "head" && /^pull request$/i.test(line.text))
      return this.open("pull request", line);
    const endsSection = name === "head" ? this.hasVerdict : line.level < BOLD && line.level <= (level || 6);
    if (group && HOME[group] !== name) this.open(HOME[group], line);
    else if (!group && endsSection && !(labelOf(line) && name !== "head")) this.open("prose", line);
    // The heading itself is still to be read, as the first line of its section.
    return false;
  }
}

export function outlineOf(text: string): Outline {
  return new Outliner(text.split("\n").map((row, at) => toLine(row, at + 1)));
}
