import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { MIB } from "../../util/input.ts";
import type { JournalRules, Records } from "./journal.ts";

/** The first read tries these lengths from the end of a file, until one reaches back far enough. */
const TAIL_BYTES = [MIB / 4, 4 * MIB, 32 * MIB];
const MAX_BYTES = Math.max(...TAIL_BYTES);
/** File times can be coarser than the clock. */
const FILE_TIME_SLACK_MS = 2000;
const NEWLINE = 0x0a;

/** The paths in a folder whose names match, in order of name. A missing folder has none. */
export function pathsIn(folder: string, name: RegExp): string[] {
  const names = existsSync(`${folder}/.`) ? readdirSync(folder) : [];
  return names
    .filter((each) => name.test(each))
    .sort()
    .map((each) => join(folder, each));
}

export function writtenSince(paths: string[], since: number): string[] {
  const writtenAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return paths.filter((path) => writtenAt(path) >= since - FILE_TIME_SLACK_MS);
}

export function readRange(path: string, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(end - start);
  const descriptor = openSync(path, "r");
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** A line that is not JSON becomes `undefined`, which no JSON value is. */
function toRecord(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** A last line that has no newline yet is still being written, and is left for the next read. */
function wholeLines(path: string, start: number, end: number): Records {
  const bytes = readRange(path, start, end);
  const length = bytes.lastIndexOf(NEWLINE) + 1;
  const lines = bytes.toString("utf8", 0, length).split("\n");
  return { records: lines.filter((line) => line.trim()).map(toRecord), next: start + length };
}

/**
 * Reads a file of JSON lines from a byte offset, or else from just before `since`. Throws if that means reading
 * more than 32 MiB, or if the file has shrunk below the offset.
 */
export function readJsonLines(
  path: string,
  from: number | undefined,
  since: number,
  parse: JournalRules["parse"],
): Records {
  const { size } = statSync(path);
  if (from !== undefined && from > size) throw new Error("it has been cut short");
  if (from !== undefined && size - from <= MAX_BYTES) return wholeLines(path, from, size);
  for (const length of from === undefined ? TAIL_BYTES : []) {
    const start = Math.max(0, size - length);
    const tail = wholeLines(path, start, size);
    if (start === 0) return tail;
    const records = tail.records.slice(1);
    if (records.some((record) => (parse(record)?.at ?? since) < since)) return { ...tail, records };
  }
  throw new Error(`it has grown by more than ${MAX_BYTES / MIB} MiB`);
}
