import * as v from "valibot";
import { type Reading, resetOf, type Source } from "./reading.ts";

const maybeText = v.nullish(v.string());

const WindowSchema = v.nullish(
  v.object({
    used_percent: v.pipe(v.number(), v.minValue(0)),
    window_minutes: v.nullish(v.number()),
    resets_at: v.nullish(v.number()),
  }),
);

/** One of Codex's limits, as its logs spell it. */
export const LimitsSchema = v.object({
  limit_id: maybeText,
  limit_name: maybeText,
  primary: WindowSchema,
  secondary: WindowSchema,
  credits: v.nullish(v.object({ balance: v.nullish(v.union([v.string(), v.number()])) })),
  plan_type: maybeText,
});

export type Limits = v.InferOutput<typeof LimitsSchema>;

const PERIODS: Record<number, string> = { 1: "Hourly", 24: "Daily", 168: "Weekly", 720: "Monthly" };

/** Names a window by its length. Codex's slot says nothing about that: `primary` can be the weekly window. */
function periodOf(minutes: number | null | undefined, slot: string): string {
  if (!minutes) return slot;
  const hours = Math.round(minutes / 60);
  return hours === 0 ? `${minutes}m` : (PERIODS[hours] ?? `${hours}h`);
}

/** The windows carry the labels of the usage screen, so that the sources can be compared. */
export function readingsOfLimits(limits: Limits, source: Source, at: number): Reading[] {
  const { limit_id: id, limit_name: name, plan_type: plan } = limits;
  const model = id && id !== "codex" ? (name ?? id) : undefined;
  const balance = Number.parseFloat(String(limits.credits?.balance));
  const credits = Number.isFinite(balance) ? balance : null;
  return Object.entries({ Primary: limits.primary, Secondary: limits.secondary }).flatMap(
    ([slot, window]) => {
      if (!window) return [];
      const label = `${model ? `${model} ` : ""}${periodOf(window.window_minutes, slot)} limit`;
      return {
        label,
        usedPct: window.used_percent,
        ...resetOf(window.resets_at),
        model,
        source,
        at,
        credits,
        plan,
      };
    },
  );
}
