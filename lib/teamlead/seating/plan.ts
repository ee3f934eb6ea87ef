import { reportOf } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { QuotaContext } from "../../quota/account.ts";
import { quotasOf } from "../../quota/quota.ts";
import { seatRound } from "./planner.ts";
import { projectedFor, type RatedCandidate, rationaleOf } from "./rationale.ts";
import { isSpent } from "./search.ts";
import { measurementOf, roleCounter } from "./snapshots.ts";

/** What a plan knew of one worker. */
interface WorkerHeadroom {
  headroom_pct: number | null;
  source: string | null;
  age_seconds: number | null;
  account: string;
  busy: boolean;
  spent: boolean;
  /** Null for a worker with no seat, or no figure. */
  projected_pct: number | null;
}

interface Plan {
  /** In the order of the roles. */
  assignments: Record<string, string>;
  rationale: string[];
  workers: Record<string, WorkerHeadroom>;
}

/** What was seen when it was measured, unless it has since taken a brief or finished one. */
function isBusy(ledger: Ledger, worker: Worker): boolean {
  const { at = 0, busy = 0 } = measurementOf(ledger, worker) ?? {};
  const attempt = latestAttempt(ledger, worker);
  if (!attempt) return Boolean(busy);
  const report = reportOf(attempt);
  const endedAt = attempt.closed_at ?? (report?.sealed ? report.modifiedAt : null);
  if (endedAt !== null) return Boolean(busy) && endedAt < at;
  return Boolean(busy) || (attempt.started_at ?? 0) > at;
}

export function planAmong(
  books: QuotaContext,
  entrants: RatedCandidate[],
  roles: string[],
  exclude: Map<string, string[]>,
): Plan {
  const { ledger, settings } = books;
  const round = {
    roles,
    exclude,
    candidates: entrants,
    costs: settings.role_costs,
    timesHeld: roleCounter(ledger),
  };
  const picks = seatRound(round);
  const outlookOf = (entrant: RatedCandidate): WorkerHeadroom => {
    const pick = picks.find(({ candidate }) => candidate === entrant);
    return {
      headroom_pct: entrant.headroom,
      source: entrant.source,
      age_seconds: entrant.ageMs === null ? null : Math.max(0, Math.floor(entrant.ageMs / 1000)),
      account: entrant.account,
      busy: entrant.busy,
      spent: isSpent(entrant),
      projected_pct: pick ? projectedFor(pick, picks) : null,
    };
  };
  const inRoleOrder = picks.toSorted((a, b) => roles.indexOf(a.role) - roles.indexOf(b.role));
  return {
    assignments: Object.fromEntries(inRoleOrder.map(({ role, candidate }) => [role, candidate.name])),
    rationale: rationaleOf(round, entrants, picks),
    workers: Object.fromEntries(entrants.map((entrant) => [entrant.name, outlookOf(entrant)])),
  };
}

/**
 * Seats these workers by the newest reading of each. It contacts nobody and writes nothing. With one role, it
 * picks the free worker with the most headroom.
 */
export function planSeats(
  books: QuotaContext,
  workers: Worker[],
  roles: string[],
  exclude: Record<string, string[]> = {},
): Plan {
  const now = Date.now();
  const entrants = quotasOf(books, workers, now).map(({ worker, account, pct, tightest }) => ({
    name: worker.name,
    kind: worker.kind,
    account,
    headroom: pct,
    busy: isBusy(books.ledger, worker),
    source: tightest?.source ?? null,
    ageMs: tightest ? now - tightest.at : null,
    resetsAt: tightest?.resetsAt ?? null,
  }));
  return planAmong(books, entrants, roles, new Map(Object.entries(exclude)));
}
