import { isFailing, isNone, type Label, labelOf, opensWithNone } from "./labels.ts";
import { BOLD, isBlank, MARKER } from "./lines.ts";
import { type BodyLine, groupLabelOf, HOME, type Section } from "./outline.ts";

/** One finding, criterion or answer. */
export interface Item {
  /** Undefined when it has none of its section's labels. */
  label: Label | undefined;
  first: BodyLine;
  /** The first line without its label. */
  opening: string;
  below: BodyLine[];
}

export interface Listing {
  items: Item[];
  /** Lines that belong to no item: "None", a sentence that leads into the list, a heading that labels a group. */
  others: BodyLine[];
}

export function textOf({ opening, below }: Item): string {
  return [opening, ...below.map(({ raw }) => raw)].join("\n").trim();
}

/** A criterion may be marked with a checkbox or a cross in place of a word. */
function markOf({ raw, text }: BodyLine): Label | undefined {
  if (/^[^\p{L}]{0,12}[❌✗✘]/u.test(raw) || /^\[ \]/.test(text)) return "unmet";
  return /^\[x\]/i.test(text) ? "met" : undefined;
}

const isHeading = ({ level }: BodyLine): boolean => level > 0 && level < BOLD;

/** Whether an unlabelled line belongs to the item above it. */
function continues({ first }: Item, line: BodyLine): boolean {
  if (isHeading(line)) return isHeading(first) && line.level > first.level;
  return isHeading(first) || line.indent > first.indent || !(line.isItem || line.cells.length > 0);
}

/** Groups the lines of Findings, Criteria or Weakened tests into items. */
export function listingOf({ name, lines }: Section): Listing {
  const listing: Listing = { items: [], others: [] };
  let item: Item | undefined;
  let group: Label | undefined;
  for (const line of lines) {
    const isCodeOrBlank = line.isCode || isBlank(line);
    const found = isCodeOrBlank ? undefined : labelOf(line);
    const own = found && HOME[found.label] === name ? found : undefined;
    const mark = name === "criteria" && !isCodeOrBlank ? markOf(line) : undefined;
    // An indented line stays in its item unless it has a failing label.
    const isNested = item && !line.isItem && line.indent > item.first.indent && !isFailing(own?.label);
    if (item && (isCodeOrBlank || isNested || (!own && !mark && continues(item, line)))) {
      item.below.push(line);
      continue;
    }
    item = undefined;
    const heads = own && groupLabelOf(line);
    group = heads ?? group;
    const leadsIn = !own && !group && !line.isItem && line.text.endsWith(":");
    const saysNone = own ? isNone(own.rest) : opensWithNone(line.text);
    if (saysNone) group = undefined;
    if (isCodeOrBlank || heads || leadsIn || saysNone) {
      listing.others.push(line);
      continue;
    }
    const label = mark === "unmet" ? mark : (own?.label ?? mark ?? group);
    const opening = own?.rest ?? line.raw.trim().replace(/^#+ /, "").replace(MARKER, "");
    item = { label, first: line, opening, below: [] };
    listing.items.push(item);
  }
  return listing;
}
