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
  // A screen that shows a figure beside a reset that is past contradicts itself; the figure is the safer half.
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

/** The newest reading of each window, in the order first seen. Of two that are equally new, the worse. */
export function newestReadings(readings: Reading[]): Reading[] {
  const windows = [...Map.groupBy(readings, ({ label }) => label).values()];
  return windows.flatMap((rivals) =>
    rivals.toSorted((a, b) => b.at - a.at || b.usedPct - a.usedPct).slice(0, 1),
  );
}
