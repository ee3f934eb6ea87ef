import type { QuotaWindow, Usage } from "../profile.ts";
import { unboxed } from "../rows.ts";

const LIMIT =
  /^(\S.{0,60}?) limit:(?: +(?:\[[^\]]*\] +)?(\d{1,3}(?:\.\d+)?)% left(?: +\(resets ([^)]*)\))?)?/;
const PERIOD = /^(?:Weekly|\d+h|Hourly|Daily|Monthly)$/i;

export function parseCodexUsage(lines: string[]): Usage | undefined {
  const all = lines.map(unboxed);
  const start = all.findLastIndex((row) => /^(?:Account:|>_ Session status)/.test(row));
  const rows = all.slice(Math.max(0, start));
  const windows: QuotaWindow[] = [];
  let model: string | undefined;
  rows.forEach((row, at) => {
    const [, name, left, inline] = LIMIT.exec(row) ?? [];
    if (!name) return;
    if (!PERIOD.test(name) && row.endsWith("limit:")) model = name;
    if (!(Number(left) <= 100)) return;
    const resets = inline ?? /^\(resets ([^)]*)\)/.exec(rows[at + 1] ?? "")?.[1] ?? null;
    const label = `${model ? `${model} ` : ""}${name} limit`;
    windows.push({ label, usedPct: 100 - Number(left), resets, ...(model && { model }) });
  });
  if (windows.length === 0 && !rows.some((row) => /^Limits: +(?:data )?not available/.test(row)))
    return undefined;
  const field = (pattern: RegExp): string | undefined =>
    rows.map((row) => pattern.exec(row)?.[1]).find(Boolean);
  const credits = field(/^Credits: +\$?(-?[\d,.]+)/)?.replaceAll(",", "");
  return {
    windows,
    credits: credits ? Number(credits) : null,
    plan: field(/^Account:.*\(([^()]+)\)$/) ?? null,
  };
}
