import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeWhole } from "../util/files.ts";
import { parseLine } from "../util/json-line.ts";
import { stateDir } from "../util/paths.ts";
import { digest } from "../util/text.ts";
import { LONGEST_WINDOW_MS, type Reading, resetOf } from "./reading.ts";

const LimitSchema = v.fallback(
  v.nullable(
    v.object({ used_percentage: v.pipe(v.number(), v.minValue(0)), resets_at: v.nullish(v.number()) }),
  ),
  null,
);

/** What Claude Code hands to a status line, as far as quota needs it. */
export const StatusSchema = v.object({
  rate_limits: v.fallback(v.nullable(v.object({ five_hour: LimitSchema, seven_day: LimitSchema })), null),
  model: v.fallback(v.nullable(v.object({ id: v.string() })), null),
  cost: v.fallback(v.object({ total_api_duration_ms: v.number() }), { total_api_duration_ms: 0 }),
  workspace: v.fallback(v.nullable(v.object({ project_dir: v.string() })), null),
});

const TapSchema = v.object({ status: StatusSchema, folder: v.string(), at: v.number() });

export type Status = v.InferOutput<typeof StatusSchema>;
export type Tap = v.InferOutput<typeof TapSchema>;

export function tapsFolder(): string {
  return stateDir("taps");
}

export function tapPath(folder: string, socket: string, pane: string): string {
  return join(folder, `${digest(socket, pane)}.json`);
}

export function readTap(path: string): Tap | undefined {
  return existsSync(path) ? parseLine(TapSchema, readFileSync(path, "utf8")) : undefined;
}

/** Stores a status line's input. Redraws repeat the last response's figures, so only a new response renews their time. */
export function writeTap(path: string, tap: Tap): void {
  const earlier = readTap(path);
  const isRepeat =
    earlier?.folder === tap.folder &&
    Bun.deepEquals(earlier.status.rate_limits, tap.status.rate_limits) &&
    tap.status.cost.total_api_duration_ms <= earlier.status.cost.total_api_duration_ms;
  const next = isRepeat ? { ...tap, at: earlier.at } : tap;
  if (!Bun.deepEquals(next, earlier)) writeWhole(path, JSON.stringify(next));
}

function tapPaths(): string[] {
  const folder = tapsFolder();
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

export function allTaps(): Tap[] {
  return tapPaths().flatMap((path) => readTap(path) ?? []);
}

export function pruneTaps(): void {
  for (const path of tapPaths()) {
    const modifiedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - modifiedAt > LONGEST_WINDOW_MS) rmSync(path, { force: true });
  }
}

/** The windows carry the labels of the usage screen, so that the two sources can be compared. */
export function readingsOfTap({ status, at }: Tap): Reading[] {
  const limits = {
    "Current session": status.rate_limits?.five_hour,
    "Current week (all models)": status.rate_limits?.seven_day,
  };
  return Object.entries(limits).flatMap(([label, limit]) =>
    limit
      ? { label, usedPct: limit.used_percentage, ...resetOf(limit.resets_at), source: "status-line", at }
      : [],
  );
}
