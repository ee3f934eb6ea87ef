import * as v from "valibot";
import type { Settings } from "../../config/settings.ts";
import { readJson, table } from "../../util/input.ts";
import { warn } from "../../util/output.ts";
import type { RatedCandidate } from "./plan.ts";

const maybeText = v.nullish(v.string(), null);
const figures = {
  headroom_pct: v.optional(v.unknown()),
  source: maybeText,
  age_seconds: v.nullish(v.number(), 0),
};

const SnapshotSchema = v.object({
  measured_at: maybeText,
  agents: table(
    v.object({
      kind: maybeText,
      state: maybeText,
      account: maybeText,
      skipped: v.nullish(v.boolean(), false),
      error: v.nullish(v.object({ code: maybeText })),
      passive: v.nullish(v.object(figures)),
      ...figures,
    }),
  ),
});

const NOT_THERE = ["worker_gone", "unknown_agent", "serves_another", "self_target", "worker_replaced"];

function headroomOf(name: string, given: unknown): number | null {
  if (given === null || given === undefined) return null;
  const value = typeof given === "string" && given.trim() ? Number(given) : given;
  if (typeof value === "number" && value >= 0 && value <= 100) return value;
  warn(
    `${name}'s headroom_pct ${JSON.stringify(given)} is not a number from 0 to 100, so it counts as unknown`,
  );
  return null;
}

/** A snapshot as `measure` printed it, or as somebody wrote it. Its figures are taken as they stand. */
export function readSnapshotFile(
  path: string,
  settings: Settings,
): { measuredAt: string | null; entrants: RatedCandidate[] } {
  const { measured_at, agents } = readJson(path, SnapshotSchema, { what: "snapshot", code: "plan_error" });
  const sinceMs = Date.now() - Date.parse(measured_at ?? "");
  const entrants = Object.entries(agents).flatMap(([name, record]) => {
    if (NOT_THERE.includes(record.error?.code ?? "")) return [];
    const { headroom_pct, source, age_seconds } = record.passive ?? record;
    const headroom = headroomOf(name, headroom_pct);
    const agent = settings.agents.find((each) => each.name === name);
    return {
      name,
      kind: record.kind ?? name,
      account: agent?.account ?? agent?.window_group ?? record.account ?? `worker:${name}`,
      headroom,
      busy: record.skipped || record.state === "working" || record.state === "blocked",
      source,
      ageMs: headroom === null || Number.isNaN(sinceMs) ? null : sinceMs + age_seconds * 1000,
      resetsAt: null,
    };
  });
  return { measuredAt: measured_at, entrants };
}
