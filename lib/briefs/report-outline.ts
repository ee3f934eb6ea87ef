import { type FieldName, fieldsIn, type Stated } from "./report-fields.ts";
import {
  isNone,
  type Label,
  type Labelled,
  type Line,
  labelOf,
  opensWithNone,
  toLine,
} from "./report-lines.ts";

export type Section = "head" | "findings" | "criteria" | "gates" | "blocked" | "other";

export interface Item {
  label: Label;
  lines: string[];
  indent: number;
}

const SECTIONS: [Section, RegExp][] = [
  ["findings", /^(?:review |new )?findings(?: \(\w+\))?(?::\s*(.*)|)$/i],
  ["criteria", /^(?:acceptance )?criteria(?: \(.*\))?(?::\s*(.*)|)$/i],
  ["gates", /^gates(?: run)?(?::\s*(.*)|)$/i],
  ["other", /^summary(?::\s*(.*)|)$/i],
];
const BLOCKED = /^blocked\b[\s:.!—–-]*(.*)$/i;
const HOME: Record<Label, Section> = {
  blocking: "findings",
  advisory: "findings",
  met: "criteria",
  unmet: "criteria",
};

export const BAD_LABEL = /\[(?:blocking|unmet)\]/i;

const isBad = (label: Label | undefined): boolean => label === "blocking" || label === "unmet";
const isRule = ({ text }: Line): boolean => /^[-=_|:\s]*$/.test(text);

/**
 * Sorts a report's lines into fields, sections and labelled items, in one pass. What counts against a
 * report counts wherever it stands, so that no open fence or stray heading can hide it.
 */
export class Outline {
  readonly stated: Stated[] = [];
  readonly items: Item[] = [];
  readonly bodies = new Map<Section, string[]>();
  /** Lines of Findings or Criteria that no label accounts for. */
  readonly strays: [Section, string][] = [];
  private section: Section = "head";
  private level = 0;
  private item: Item | undefined;
  /** Set by a heading such as "Blocking", for the items below it. */
  private group: Label | undefined;
  private awaited: FieldName | undefined;
  private fenced = false;

  constructor(text: string) {
    const rows = text.split("\n");
    for (const [at, row] of rows.entries()) {
      const line = toLine(row);
      const next = line.cells.length > 0 ? toLine(rows[at + 1] ?? "") : undefined;
      const headsTable = next && next.cells.length > 0 && isRule(next);
      if (headsTable && fieldsIn(line).length === 0 && !isBad(labelOf(line)?.label)) continue;
      this.take(line);
    }
  }

  private take(line: Line): void {
    if (line.isFence) this.fenced = !this.fenced && this.item !== undefined;
    if (line.isFence || isRule(line)) this.keep(line.raw);
    else if (
      !(this.takeBlocked(line) || this.takeField(line) || this.takeLabel(line) || this.takeHeading(line))
    )
      this.takeText(line);
  }

  private keep(raw: string): void {
    this.item?.lines.push(raw);
    this.bodies.get(this.section)?.push(raw);
  }

  private enter(section: Section, level: number, rest?: string): true {
    Object.assign(this, { section, level, item: undefined, group: undefined, fenced: false });
    if (!this.bodies.has(section)) this.bodies.set(section, []);
    if (rest) this.take(toLine(`- ${rest}`));
    return true;
  }

  private takeBlocked(line: Line): boolean {
    const rest = BLOCKED.exec(line.text)?.[1];
    const opens = line.level > 0 || /^(?:BLOCKED\b|[Bb]locked:)/.test(line.text);
    if (rest === undefined || !opens || this.awaited) return false;
    if (line.level === 0 && isNone(rest)) return true;
    this.enter("blocked", line.level);
    this.keep(rest);
    return true;
  }

  private takeField(line: Line): boolean {
    const stated = fieldsIn(line).filter(([name]) => this.section === "head" || name === "verdict");
    const { awaited } = this;
    this.awaited = stated.find(([, value]) => value === "")?.[0];
    this.stated.push(...stated.filter(([, value]) => value !== ""));
    if (awaited && stated.length === 0) this.stated.push([awaited, line.text]);
    return stated.length > 0 || (awaited !== undefined && !labelOf(line));
  }

  private takeLabel(line: Line): boolean {
    const labelled = labelOf(line);
    if (!labelled) return false;
    const { label, rest } = labelled;
    const isGroup = !/^[[(]/.test(line.text) && /^\(?\d*\)?:?$/.test(rest.replaceAll("*", ""));
    const isAtHome = this.section === HOME[label] && !this.fenced;
    const opensSection = line.level > 0 && !this.fenced && (isGroup || isNone(rest));
    const counts = isBad(label) || BAD_LABEL.test(rest) || isAtHome || opensSection;
    if (!counts || this.isPartOfItem(line, labelled)) return false;
    if (isGroup || opensSection) {
      if (!isAtHome) this.enter(HOME[label], line.level);
      this.item = undefined;
      this.group = label;
    } else {
      this.item = isNone(rest) ? undefined : { label, lines: [rest], indent: line.level ? -1 : line.indent };
      if (this.item) this.items.push(this.item);
    }
    this.bodies.get(this.section)?.push(line.raw);
    return true;
  }

  /** An indented line cannot make its item any better. */
  private isPartOfItem(line: Line, { label }: Labelled): boolean {
    return (
      !isBad(label) && !line.isItem && this.item !== undefined && line.indent > Math.max(0, this.item.indent)
    );
  }

  private takeHeading(line: Line): boolean {
    if (this.fenced || line.indent > 3 || (line.isItem && line.level === 0)) return false;
    for (const [section, title] of SECTIONS) {
      const found = title.exec(line.text);
      if (found) return this.enter(section, line.level, found[1]);
    }
    // A title, or a subheading, leaves the section open.
    const ends = line.level > 0 && line.level < 7 && line.level <= (this.level || 6);
    return ends && this.section !== "head" && this.enter("other", line.level);
  }

  private takeText(line: Line): void {
    const { section, item, group } = this;
    const isList = section === "findings" || section === "criteria";
    const startsItem = line.isItem || line.cells.length > 0 || (line.level > 0 && line.level < 7);
    const isNested = item && line.indent > item.indent && (line.level === 0 || line.level === 7);
    if (item && (this.fenced || isNested || !startsItem)) {
      this.keep(line.raw);
      return;
    }
    this.item = undefined;
    this.keep(line.raw);
    if (!isList || opensWithNone(line.text)) return;
    const [, tick] = /^\[([ x])\]/i.exec(section === "criteria" ? line.text : "") ?? [];
    const label = tick ? (tick === " " ? "unmet" : "met") : group;
    if (!label) {
      // A sentence that leads into a list is no item.
      if (startsItem || !line.text.endsWith(":")) this.strays.push([section, line.text]);
      return;
    }
    const text = line.raw.trim().replace(/^(?:#+ )?(?:[-*+•]|\d{1,3}[.)]) /, "");
    this.item = { label, lines: [text], indent: line.level ? -1 : line.indent };
    this.items.push(this.item);
  }
}
