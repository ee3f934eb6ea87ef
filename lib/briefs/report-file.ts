import { closeSync, openSync, readSync, statSync } from "node:fs";
import { canonical } from "../util/paths.ts";
import { unspaced } from "../util/text.ts";

const TAIL_BYTES = 8192;

export interface ReportFile {
  modifiedAt: number;
  size: number;
  sealed: boolean;
}

export function sealFor(reportPath: string): string {
  return `REPORT: ${reportPath}`;
}

/** Models wrap a closing line in bold, backticks or a quote. */
const undecorated = (line: string): string =>
  line
    .replace(/[*`]/g, "")
    .replace(/^[\s>#-]+/, "")
    .trim();

function endsWithSeal(text: string, seal: string): boolean {
  const lines = text.split(/\r\n?|\n/).map(undecorated);
  const last = lines.findLast(Boolean) ?? "";
  const [, path] = /^report[:：]\s*(\/.*)$/i.exec(last) ?? [];
  const [, sealedPath] = /^REPORT: (.*)$/.exec(seal) ?? [];
  if (unspaced(last) === unspaced(undecorated(seal))) return true;
  return (
    path !== undefined &&
    sealedPath !== undefined &&
    canonical(path.replace(/\.$/, "")) === canonical(sealedPath)
  );
}

/** A file system's clock is coarse, so a report that is written at once can be dated before its brief. */
const COARSE_MS = 2000;

/** The time after which a file at `path` counts as new. It is late enough to rule out a file that is there already. */
export function newAfter(path: string | null | undefined): number {
  const there = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return Math.max(Date.now() - COARSE_MS, there?.mtimeMs ?? 0);
}

/** Reads only the end, so a report of any size costs the same. Empty files and older ones do not count. */
export function inspectReport(path: string, seal: string, after = 0): ReportFile | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0 || stats.mtimeMs <= after) return undefined;
  const bytes = Buffer.alloc(Math.min(stats.size, TAIL_BYTES));
  const descriptor = openSync(path, "r");
  try {
    const length = readSync(descriptor, bytes, 0, bytes.length, stats.size - bytes.length);
    const sealed = endsWithSeal(new TextDecoder().decode(bytes.subarray(0, length)), seal);
    return { modifiedAt: stats.mtimeMs, size: stats.size, sealed };
  } finally {
    closeSync(descriptor);
  }
}

/** The report that a brief asks for: the path in its last closing line. */
export function reportNamedIn(brief: string): string | undefined {
  return [...brief.matchAll(/REPORT: (\/[^`\n]*)/g)].at(-1)?.[1]?.trim();
}

/** Whether the screen shows the closing line whole on one row, after any glyph that the CLI draws before a reply. */
export function showsSeal(lines: string[], seal: string): boolean {
  return lines.some((line) => {
    const row = line.replace(/^[\s●⏺•✦│┃]+/, "");
    return row === seal || row.startsWith(`${seal}  `);
  });
}
