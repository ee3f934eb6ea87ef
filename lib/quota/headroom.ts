import { LONGEST_WINDOW_MS, newestReadings, type Reading } from "./reading.ts";

export interface Window extends Reading {
  /** It has reset since its reading, so `usedPct` is 0. */
  hasReset: boolean;
  /** False for a limit on a model that the worker does not run. */
  counts: boolean;
}

export interface Headroom {
  windows: Window[];
  /** The window with the least left, of those that count. */
  tightest: Window | undefined;
  /** The percentage that is left of that window, or null if nothing is known. */
  pct: number | null;
}

/** A banner outranks readings up to this much newer, since the failed request can report the figures from before it. */
const BANNER_WINS_MS = 5000;

export const rounded = (pct: number): number => Number(pct.toFixed(6));

/** Whether a limit applies to a model: "Opus" does to `claude-opus-5-6`. If the model is unknown, every limit does. */
function limitsModel(limited: string | undefined, model: string | null): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  return !limited || !model || bare(model).includes(bare(limited));
}

function isOutdated(reading: Reading, all: Reading[], now: number): boolean {
  const later = all.filter(({ at, model }) => at > reading.at + BANNER_WINS_MS && model === reading.model);
  // A usage screen shows what its session last heard, which may be from before the banner, so it cannot replace that.
  if (reading.source === "limit-banner")
    return later.some(({ source }) => !/usage-screen|limit-banner/.test(source));
  // Later readings lack this window, so the account no longer has it, or has not used it since its reset.
  return now - reading.at > LONGEST_WINDOW_MS || (hasReset(reading, now) && later.length > 0);
}

/** Whether a window is back at 0% used. An expired banner is not: it had no figures, so it just stops counting. */
function hasReset({ resetsAt, source }: Reading, now: number): boolean {
  return source !== "limit-banner" && resetsAt !== null && resetsAt <= now;
}

/** What an account's readings leave for a worker that runs `model`. */
export function headroomIn(readings: Reading[], model: string | null, now: number): Headroom {
  const newest = newestReadings(readings);
  const windows = newest
    .filter((reading) => !isOutdated(reading, newest, now))
    .map((reading) => ({
      ...reading,
      usedPct: hasReset(reading, now) ? 0 : Math.min(100, reading.usedPct),
      hasReset: hasReset(reading, now),
      counts: limitsModel(reading.model, model),
    }));
  // Of two spent windows, the one that resets later decides when work can go on.
  const [tightest] = windows
    .filter(({ counts }) => counts)
    .sort((a, b) => b.usedPct - a.usedPct || (b.resetsAt ?? 0) - (a.resetsAt ?? 0));
  return { windows, tightest, pct: tightest ? rounded(100 - tightest.usedPct) : null };
}
