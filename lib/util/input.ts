import { closeSync, openSync, readSync } from "node:fs";
import * as v from "valibot";
import type { ErrorCode } from "./error-codes.ts";
import { codeOf, Fault, type FaultKind, messageOf } from "./fault.ts";

export const MIB = 1024 * 1024;

/** What an input is called in errors, and how its errors are classed. */
export interface Source {
  what: string;
  code: ErrorCode;
  kind?: FaultKind;
  limit?: number;
}

function refuse(source: Source, where: string, problem: string): Fault {
  return new Fault(source.code, `The ${source.what} ${where} ${problem}`, {
    kind: source.kind,
    next: `Correct the ${source.what} and repeat the command`,
  });
}

/** At most `limit` bytes, so that neither a huge file nor an endless pipe is read whole. */
export function readStart(path: string, limit: number): Buffer {
  const descriptor = path === "-" ? 0 : openSync(path, "r");
  const bytes = Buffer.allocUnsafe(limit);
  let length = 0;
  try {
    for (let more = 1; more > 0 && length < limit; length += more)
      more = readSync(descriptor, bytes, length, limit - length, null);
    return bytes.subarray(0, length);
  } finally {
    if (path !== "-") closeSync(descriptor);
  }
}

/** Reads UTF-8 text with LF line ends. `-` is standard input. */
export function readText(path: string, source: Source): string {
  const { limit = MIB } = source;
  try {
    const bytes = readStart(path, limit + 1);
    if (bytes.length > limit)
      throw refuse(source, `"${path}"`, `is larger than the limit of ${limit / MIB} MiB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    if (error instanceof Fault) throw error;
    if (error instanceof TypeError) throw refuse(source, `"${path}"`, "is not UTF-8 text; save it as UTF-8");
    const problem = codeOf(error) === "ENOENT" ? "does not exist" : `cannot be read: ${messageOf(error)}`;
    throw refuse(source, `"${path}"`, problem);
  }
}

function describeIssue(issue: v.BaseIssue<unknown>): string {
  const key = v.getDotPath(issue);
  if (issue.expected === "never") return `has an unknown key "${key}"`;
  if (key && issue.received === "undefined") return `lacks "${key}"`;
  return `has a bad value${key ? ` at "${key}"` : ""}: ${issue.message}`;
}

const FORMATS = {
  JSON: (text: string) => Bun.JSONC.parse(text),
  TOML: (text: string) => Bun.TOML.parse(text),
};

/** JSON here includes comments and trailing commas. */
export function parseDocument<S extends v.GenericSchema>(
  format: keyof typeof FORMATS,
  text: string,
  schema: S,
  source: Source,
  where: string,
): v.InferOutput<S> {
  let document: unknown;
  try {
    document = FORMATS[format](text);
  } catch (error) {
    throw refuse(source, where, `is not valid ${format}: ${messageOf(error)}`);
  }
  const result = v.safeParse(schema, document);
  if (result.success) return result.output;
  // A misspelt key is also a missing one, and the misspelling says more.
  const issue = result.issues.find(({ expected }) => expected === "never") ?? result.issues[0];
  throw refuse(source, where, describeIssue(issue));
}

export function readJson<S extends v.GenericSchema>(
  path: string,
  schema: S,
  source: Source,
): v.InferOutput<S> {
  return parseDocument("JSON", readText(path, source), schema, source, `"${path}"`);
}

/** Text that is not empty. */
export const NonEmptyText = v.pipe(v.string(), v.nonEmpty("it is empty"));

/** One of a few words, in any letter case. */
export function keyword<const Word extends string>(words: readonly Word[]): v.GenericSchema<unknown, Word> {
  return v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(words));
}

/** A JSON object with free keys. Valibot's own `record` lets an array through. */
export function table<S extends v.GenericSchema>(
  value: S,
  key: v.GenericSchema<string> = v.string(),
): v.GenericSchema<unknown, Record<string, v.InferOutput<S>>> {
  return v.pipe(
    v.unknown(),
    v.check((input) => !Array.isArray(input), "expected an object, not a list"),
    v.record(key, value),
  );
}
