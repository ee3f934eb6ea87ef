import * as v from "valibot";
import { Fault } from "../util/fault.ts";
import { NonEmptyText, readText } from "../util/input.ts";

/** One flag or positional argument. The schema turns what was typed into what `run` receives. */
export interface Option<T = unknown> {
  help: string;
  /** The value's name in help; a flag without one is a switch. */
  value?: string;
  schema: v.GenericSchema<unknown, T>;
  positional?: boolean;
  repeats?: boolean;
  optional?: boolean;
  fallback?: string;
}

export type Options = Record<string, Option>;
export type Values<O extends Options> = { [K in keyof O]: O[K] extends Option<infer T> ? T : never };

export function toggle(help: string): Option<boolean> {
  return { help, optional: true, schema: v.optional(v.boolean(), false) };
}

export function text(value: string, help: string): Option<string> {
  return { help, value, schema: NonEmptyText };
}

export function matching(value: string, pattern: RegExp, expected: string, help: string): Option<string> {
  return { help, value, schema: v.pipe(v.string(), v.regex(pattern, `expected ${expected}`)) };
}

export function choice<const T extends string>(choices: readonly T[], help: string): Option<T> {
  return {
    help,
    value: choices.join("|"),
    schema: v.picklist(choices, `expected one of ${choices.join(", ")}`),
  };
}

export function count(help: string): Option<number> {
  const digits = v.pipe(v.string(), v.regex(/^[1-9]\d{0,8}$/, "expected a whole number above 0"));
  return { help, value: "N", schema: v.pipe(digits, v.transform(Number)) };
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION = /^(\d+(?:\.\d+)?)(ms|s|m|h)?$/;

/** Gives milliseconds. A bare number is in `bareUnit`. */
export function duration(bareUnit: "ms" | "s", help: string): Option<number> {
  const toMs = (typed: string): number => {
    const [, amount, unit = bareUnit] = DURATION.exec(typed) ?? [];
    return Number(amount) * (UNIT_MS[unit] ?? 1);
  };
  const expected = `expected a number (${bareUnit}) or a duration such as 90s or 15m`;
  return {
    help,
    value: bareUnit === "ms" ? "MS" : "SECONDS",
    schema: v.pipe(v.string(), v.regex(DURATION, expected), v.transform(toMs)),
  };
}

/** `KEY=VALUE`, split at the first equals sign. */
export function pair(value: string, help: string): Option<[string, string]> {
  const split = (typed: string): [string, string] => {
    const at = typed.indexOf("=");
    return [typed.slice(0, at), typed.slice(at + 1)];
  };
  return {
    help,
    value,
    schema: v.pipe(v.string(), v.regex(/^[^=]+=./s, `expected ${value}`), v.transform(split)),
  };
}

export function optional<T>(option: Option<T>): Option<T | undefined> {
  return { ...option, optional: true, schema: v.optional(option.schema) };
}

export function defaulted<T>(option: Option<T>, fallback: string): Option<T> {
  return { ...option, optional: true, fallback };
}

export function repeated<T>(option: Option<T>): Option<T[]> {
  return { ...option, optional: true, repeats: true, schema: v.optional(v.array(option.schema), []) };
}

export function positional<T>(option: Option<T>): Option<T> {
  return { ...option, positional: true };
}

export function commaList(typed: string): string[] {
  return typed
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

function unquoted(word: string): string {
  return word.replace(
    QUOTED,
    (_, single, double, escaped) => single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped,
  );
}

/** A flag whose value is split into words as a shell splits it. Nothing is expanded. */
export function words(help: string): Option<string[]> {
  const schema = v.pipe(
    v.string(),
    v.check((line) => line.replace(WORD, "").trim() === "", "a quote is not closed"),
    v.transform((line) => (line.match(WORD) ?? []).map(unquoted)),
  );
  return { help, value: "WORDS", schema };
}

export const MESSAGE: Record<"message" | "message-file", Option<string | undefined>> = {
  message: optional(text("TEXT", "What to say; - reads standard input")),
  "message-file": optional(text("FILE", "A file that holds what to say; it wins over --message")),
};

export function messageIn({ message, "message-file": file }: Values<typeof MESSAGE>): string {
  const path = file ?? (message === "-" ? "-" : undefined);
  const said = path ? readText(path, { what: "message file", code: "bad_message_file" }) : message;
  if (said?.trim()) return said;
  throw new Fault("message_missing", path ? `The message in "${path}" is empty` : "There is no message", {
    next: "Give --message TEXT or --message-file FILE",
  });
}
