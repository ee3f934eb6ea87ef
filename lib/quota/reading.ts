import type { QuotaWindow, Usage } from "../agents/profile.ts";
import { isoSeconds } from "../cli/text.ts";

export type Source = "status-line" | "codex-log" | "app-server" | "usage-screen" | "limit-banner";

export interface Window extends QuotaWindow {
  resetsAt: number | null;
}

/** What one source said about an account, and when that was true. */
export interface Reading extends Usage {
  source: Source;
  at: number;
  windows: Window[];
}

/** A window from a source that gives its reset in epoch seconds. */
export function timedWindow(label: string, usedPct: number, resetSeconds: number | null | undefined): Window {
  const resetsAt = resetSeconds ? resetSeconds * 1000 : null;
  return { label, usedPct: Math.min(100, usedPct), resets: resetsAt ? isoSeconds(resetsAt) : null, resetsAt };
}
