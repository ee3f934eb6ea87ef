import type { PassiveSource, QuotaWindow, Usage } from "../agents/profile.ts";
import { isoSeconds } from "../util/text.ts";
import { parseReset } from "./reset-time.ts";

export type Source = PassiveSource | "usage-screen" | "limit-banner";

export const LONGEST_WINDOW_MS = 31 * 86_400_000;

/** What one source said about one window of an account, and when that was true. */
export interface Reading extends QuotaWindow {
  resetsAt: number | null;
  source: Source;
  at: number;
  credits?: number | null;
  plan?: string | null;
}

/** For a source that gives its reset in epoch seconds. */
export function resetOf(seconds: number | null | undefined): Pick<Reading, "resets" | "resetsAt"> {
  const resetsAt = seconds && !Number.isNaN(new Date(seconds * 1000).getTime()) ? seconds * 1000 : null;
  return { resets: resetsAt ? isoSeconds(resetsAt) : null, resetsAt };
}

export function readingsOfScreen({ windows, credits, plan }: Usage, at: number): Reading[] {
  // A reset time that is already past is dropped, since it would make a used window count as free.
  const ahead = (instant: number | null): number | null =>
    instant !== null && instant > at ? instant : null;
  return windows.map((window) => ({
    ...window,
    resetsAt: ahead(parseReset(window.resets, at)),
    source: "usage-screen",
    at,
    credits,
    plan,
  }));
}

/** Whether `reading` is of a window that had already ended when `other` was taken, in a later one. */
function isOfEarlierWindow({ resetsAt }: Reading, other: Reading): boolean {
  return resetsAt !== null && resetsAt <= other.at && (other.resetsAt ?? 0) > other.at;
}

/**
 * The newest reading of each window, in the order first seen. Of two that are equally new, the worse is kept.
 * An idle Codex session can log its old figures again, so those of an earlier window lose, however new.
 */
export function newestReadings(readings: Reading[]): Reading[] {
  return [...Map.groupBy(readings, ({ label }) => label).values()].flatMap((rivals) => {
    const newestFirst = rivals.toSorted((a, b) => b.at - a.at || b.usedPct - a.usedPct);
    const current = newestFirst.find(({ at, resetsAt }) => (resetsAt ?? 0) > at);
    return newestFirst.find((reading) => !current || !isOfEarlierWindow(reading, current)) ?? [];
  });
}
