import type { QuotaWindow, Usage } from "../profile.ts";

const HEADING = /^(Current session|Current week \(([^)]{1,40})\))(?: · (.*))?$/;
const BAR = /^[█░▒▓▏▎▍▌▋▊▉ ]*$/;
const USED = /^[█░▒▓▏▎▍▌▋▊▉ ]*(\d{1,3}(?:\.\d+)?)% used$/;
/** What a wrapped reset time continues with. */
const RESET_TAIL = /^(?:\d{1,2}(?::\d\d)?\s?[ap]m|[A-Z][a-z]{2} \d|\d{1,2}[, ]|at \d|\([\w/+-]+\)$)/;

function readWindow(rows: string[]): QuotaWindow | undefined {
  const [, label, scope, inline] = HEADING.exec(rows[0] ?? "") ?? [];
  if (!label) return undefined;
  const rest = rows.slice(1);
  let resets = inline;
  while (resets !== undefined && RESET_TAIL.test(rest[0] ?? "") && !USED.test(rest[0] ?? ""))
    resets += ` ${rest.shift()}`;
  const [figure, following] = rest.filter((row) => !BAR.test(row));
  const usedPct = Number(USED.exec(figure ?? "")?.[1]);
  if (!(usedPct <= 100)) return undefined;
  const model = scope && scope !== "all models" ? { model: scope.replace(/ only$/, "") } : {};
  return { label, usedPct, resets: /^Resets (.+)/.exec(resets ?? following ?? "")?.[1] ?? null, ...model };
}

export function parseClaudeUsage(lines: string[]): Usage | undefined {
  // A scroll arrow can sit at the right edge of any row.
  const all = lines.map((line) => line.replace(/ [↓↑↕]$/, "").trim());
  const tabs = all.findLastIndex((row) => /^Settings:? +Status +Config +Usage/.test(row));
  if (tabs < 0) return undefined;
  const panel = all.slice(tabs + 1);
  const end = panel.findIndex((row) => row.startsWith("What's contributing"));
  const rows = end < 0 ? panel : panel.slice(0, end);
  const windows = rows.flatMap((_, at) => readWindow(rows.slice(at, at + 8)) ?? []);
  const hasNone =
    rows.some((row) => /^No usage limits|only available for subscription|^Estimated cost:/.test(row)) &&
    !rows.some((row) => /^(?:Loading|Current )/.test(row));
  return windows.length > 0 || hasNone ? { windows, credits: null, plan: null } : undefined;
}
