import type { Ledger } from "../ledger/ledger.ts";

/** What some briefs used, by the journals of their CLIs. Drover keeps no prices. */
export interface Cost {
  /** Null where no brief has a count. */
  input_tokens: number | null;
  output_tokens: number | null;
  /** Null where no CLI stated an amount. */
  cost_usd: number | null;
  briefs: number;
  /** How many of the briefs the tokens, and the money, account for. */
  counted: number;
  priced: number;
}

const SUMS = `SELECT sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost_usd) AS cost_usd,
  count(*) AS briefs, count(input_tokens) AS counted, count(cost_usd) AS priced
  FROM attempts WHERE (started_at IS NOT NULL OR input_tokens IS NOT NULL)`;

const NOTHING: Cost = {
  input_tokens: null,
  output_tokens: null,
  cost_usd: null,
  briefs: 0,
  counted: 0,
  priced: 0,
};

function costWhere(ledger: Ledger, condition: string, ...values: (string | number)[]): Cost {
  return ledger.get<Cost>(`${SUMS} AND ${condition}`, ...values) ?? NOTHING;
}

export const costOfAttempt = (ledger: Ledger, id: number): Cost => costWhere(ledger, "id = ?", id);

/** A seat is known by its report, which also its corrections go to. */
export const costOfSeat = (ledger: Ledger, report: string): Cost => costWhere(ledger, "report = ?", report);

export function costOfTasks(ledger: Ledger, ids: number[]): Cost {
  const seats = "SELECT report FROM driver_seats WHERE task_id IN (SELECT value FROM json_each(?))";
  return costWhere(ledger, `report IN (${seats})`, JSON.stringify(ids));
}

/** The last `count` local days on which a brief went out in any workflow, today first. */
export function costByDay(ledger: Ledger, count: number): (Cost & { day: string })[] {
  const now = new Date();
  const midnight = (daysAgo: number): Date =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  const days = Array.from({ length: count }, (_, ago) => {
    const start = midnight(ago);
    const day = [start.getFullYear(), start.getMonth() + 1, start.getDate()]
      .map((part) => String(part).padStart(2, "0"))
      .join("-");
    return { day, ...costWhere(ledger, "opened_at >= ? AND opened_at < ?", +start, +midnight(ago - 1)) };
  });
  return days.filter(({ briefs }) => briefs > 0);
}

function compact(count: number): string {
  if (count < 1000) return String(count);
  const [scaled, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${scaled.toFixed(scaled < 99.95 ? 1 : 0)}${unit}`;
}

/** Such as `1.2M tokens, $3.10`. A `+` marks a sum that leaves out briefs whose share is unknown. */
export function costText({ input_tokens, output_tokens, cost_usd, briefs, counted, priced }: Cost): string {
  if (counted === 0) return "tokens unknown";
  const tokens = `${compact((input_tokens ?? 0) + (output_tokens ?? 0))}${counted < briefs ? "+" : ""} tokens`;
  // A CLI that has no price for its model states zero.
  return cost_usd ? `${tokens}, $${cost_usd.toFixed(2)}${priced < briefs ? "+" : ""}` : tokens;
}
