import type { Usage } from "../profile.ts";
import { unboxed } from "../rows.ts";

const INLINE = /^((?:Weekly|Monthly) limit): *(\d{1,3}(?:\.\d+)?)%/;
const HEADING = /^((?:Weekly|Monthly) limit)(?: *\((.+)\))?$/;
const NO_FIGURES = /^(?:Usage limits are managed by your team|No billing data available)/;
const BAR = /^[█░▒▓▏▎▍▌▋▊▉ ]*(\d{1,3}(?:\.\d+)?)%$/;

export function parseGrokUsage(lines: string[]): Usage | undefined {
  // The transcript's own gutter can show to the left of the box.
  const all = lines.map((line) => unboxed(line.replace(/^[^│]*┃[^│]*(?=│)/, ""))).filter(Boolean);
  const start = all.findLastIndex((row) => INLINE.test(row) || HEADING.test(row));
  if (start < 0)
    return all.some((row) => NO_FIGURES.test(row)) ? { windows: [], credits: null, plan: null } : undefined;
  const rows = all.slice(start, start + 8);
  const [first = "", second = ""] = rows;
  const [, inlineLabel, inline] = INLINE.exec(first) ?? [];
  const [, label = inlineLabel ?? "", plan = null] = HEADING.exec(first) ?? [];
  const usedPct = Number(inline ?? BAR.exec(second)?.[1]);
  if (!(usedPct <= 100)) return undefined;
  const field = (pattern: RegExp): string | undefined =>
    rows.map((row) => pattern.exec(row)?.[1]).find(Boolean);
  const credits = field(/^Credits: *(-?\$-?[\d,.]+)/)?.replace(/[$,]/g, "");
  return {
    windows: [{ label, usedPct, resets: field(/^(?:Next reset|Resets): *(.+)/) ?? null }],
    credits: credits ? Number(credits) : null,
    plan,
  };
}
