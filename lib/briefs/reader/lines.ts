import { oneLine } from "../../util/text.ts";

/** One line of a report, with its Markdown taken apart. */
export interface Line {
  /** From 1. */
  number: number;
  raw: string;
  /** The start of the line, without list marker, heading marks, emphasis or leading symbols. */
  text: string;
  indent: number;
  /** 1 to 6 for a heading, BOLD for a line that is all bold, otherwise 0. */
  level: number;
  isItem: boolean;
  /** It opens or closes a code block. */
  isFence: boolean;
  /** The cells of a table's row. */
  cells: string[];
}

/** Something in a report that its author has to correct or explain. */
export interface Objection {
  line: Line;
  /** What is the matter, and what to change. */
  advice: string;
}

export const BOLD = 7;
/** Patterns for a line's structure see only this much of it, which keeps the reader linear. */
export const SEEN = 400;
export const MARKER = /^(?:[-*+•]|\d{1,3}[.)])\s+/;
const SYMBOLS = /^(?:\s|\ufe0f|\u200b|\p{Extended_Pictographic}|[✓✗✘])+/u;

export function withoutMarkup(text: string): string {
  return text
    .replace(/[*`]|__/g, "")
    .replace(SYMBOLS, "")
    .trim()
    .replace(/^_|_$/g, "");
}

/** Turns full-width punctuation into ASCII. Models that write Chinese or Japanese use it around field names too. */
export function asciiPunctuation(text: string): string {
  return text
    .replace(/[\u00a0\u3000\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replaceAll("【", "[")
    .replaceAll("】", "]")
    .replaceAll("’", "'");
}

export function toLine(raw: string, number: number): Line {
  const start = raw.trimStart();
  const seen = asciiPunctuation(start.slice(0, SEEN)).replace(/^[>\s]+/, "");
  const [hashes = ""] = /^#{1,6}(?![#\d])/.exec(seen) ?? [];
  const body = seen.slice(hashes.length).trim();
  const isBold = /^(\*\*|__)[^*_]+\1:?$/.test(body);
  return {
    number,
    raw,
    text: withoutMarkup(withoutMarkup(body.replace(MARKER, "")).replace(MARKER, "")),
    indent: raw.length - start.length,
    level: hashes.length || (isBold ? BOLD : 0),
    isItem: MARKER.test(body),
    isFence: /^(?:`{3,}[^`]*|~{3,}.*)$/.test(seen),
    cells: seen.startsWith("|") ? asciiPunctuation(start).split("|").map(withoutMarkup).filter(Boolean) : [],
  };
}

/** An empty line, a horizontal rule, or the rule under a table's header. */
export function isBlank({ raw }: Line): boolean {
  return /^[-=_*|:>\s]*$/.test(raw);
}

export function describe({ line, advice }: Objection): string {
  const quoted = oneLine(line.raw.slice(0, SEEN).toWellFormed());
  return `Line ${line.number}, "${quoted}${line.raw.length > SEEN ? "…" : ""}": ${advice}`;
}

/** A pattern that matches any of these, as whole words in any letter case. */
export function anyOf(phrases: string[], flags = ""): RegExp {
  return new RegExp(`\\b(?:${phrases.join("|")})(?![\\p{L}\\d])`, `iu${flags}`);
}

/** Whether the text has no words or numbers but those that `allowed`, a global pattern, matches. */
export function saysOnly(text: string, allowed: RegExp): boolean {
  return !/[\p{L}\d?]|~~/u.test(text.replace(allowed, ""));
}
