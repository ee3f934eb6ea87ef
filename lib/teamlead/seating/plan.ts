import { reportOf } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { QuotaContext } from "../../quota/account.ts";
import { quotasOf } from "../../quota/quota.ts";
import { span } from "../../util/span.ts";
import { isoSeconds } from "../../util/text.ts";
import { loadOn, type Round, type SeatChoice, seatRound } from "./planner.ts";
import { type Candidate, isSpent, projection } from "./search.ts";
import { measurementOf, roleCounter } from "./snapshots.ts";

/** A candidate, and where its figure comes from. */
export interface RatedCandidate extends Candidate {
  source: string | null;
  ageMs: number | null;
  resetsAt: number | null;
}

const STALE_MS = 30 * 60_000;

const percent = (value: number | null): string => (value === null ? "null" : `${value}%`);

function projectedFor({ candidate }: SeatChoice, picks: SeatChoice[]): number | null {
  return projection(candidate, loadOn(candidate.account, picks));
}

function seatLine(round: Round, pick: SeatChoice, picks: SeatChoice[], floor: number | null): string {
  const { role, cost, candidate, rankedCandidates } = pick;
  const barred = round.exclude.get(role) ?? [];
  const facts = [
    `headroom ${percent(candidate.headroom)}`,
    `weight ${cost}`,
    `projected ${percent(projectedFor(pick, picks))}`,
    `round floor ${percent(floor)}`,
    `held ${round.timesHeld(candidate.name, role)}x before`,
    `excluded: ${barred.join(" ") || "nobody"}`,
    `field: ${rankedCandidates.map(({ name, headroom }) => `${name}=${percent(headroom)}`).join(" ")}`,
  ];
  return `${role} -> ${candidate.name} (${facts.join("; ")})`;
}

function notesOn(entrant: RatedCandidate, picks: SeatChoice[]): string[] {
  const { name, headroom, ageMs, resetsAt } = entrant;
  const pick = picks.find(({ candidate }) => candidate.name === name);
  const left = pick ? projectedFor(pick, picks) : null;
  const reset = resetsAt ? ` (resets ${isoSeconds(resetsAt)})` : "";
  const seated = pick
    ? `, and holds ${pick.role} only because too few others can serve`
    : ", so it has no seat";
  return [
    entrant.busy && `${name} is busy${seated}`,
    isSpent(entrant) && `${name} is out of quota${reset}${seated}`,
    !isSpent(entrant) &&
      left !== null &&
      left <= 0 &&
      `${name} is projected to run out as ${pick?.role}${reset}`,
    headroom === null && `${name}'s headroom is unknown`,
    ageMs !== null && ageMs > STALE_MS && `${name}'s reading is stale: it is ${span(ageMs)} old`,
  ].filter((note) => note !== false);
}

/** One line per seat, in fill order, and then whatever the lead should pass on. */
function rationaleOf(round: Round, entrants: RatedCandidate[], picks: SeatChoice[]): string[] {
  const projections = picks.flatMap((pick) => projectedFor(pick, picks) ?? []);
  const floor = projections.length > 0 ? Math.min(...projections) : null;
  const shared = [...Map.groupBy(picks, ({ candidate }) => candidate.account)].flatMap(([account, seats]) => {
    const names = seats.map(({ candidate }) => candidate.name).join(" and ");
    return seats.length > 1
      ? `${names} share the account ${account}, which is charged ${loadOn(account, picks)}`
      : [];
  });
  const strays = [...round.exclude].flatMap(([role, names]) =>
    names.flatMap((name) =>
      entrants.some((each) => each.name === name)
        ? []
        : `${name} is excluded from ${role}, but is no measured worker`,
    ),
  );
  const notes = [...shared, ...entrants.flatMap((entrant) => notesOn(entrant, picks)), ...strays];
  return [
    ...picks.map((pick) => seatLine(round, pick, picks, floor)),
    ...notes.map((note) => `note: ${note}`),
  ];
}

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

/** Whether it was busy when it was measured, corrected for any brief that it has started or finished since. */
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
  store: QuotaContext,
  entrants: RatedCandidate[],
  roles: string[],
  exclude: Map<string, string[]>,
): Plan {
  const { ledger, settings } = store;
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
  store: QuotaContext,
  workers: Worker[],
  roles: string[],
  exclude: Record<string, string[]> = {},
): Plan {
  const now = Date.now();
  const entrants = quotasOf(store, workers, now).map(({ worker, account, pct, tightest }) => ({
    name: worker.name,
    kind: worker.kind,
    account,
    headroom: pct,
    busy: isBusy(store.ledger, worker),
    source: tightest?.source ?? null,
    ageMs: tightest ? now - tightest.at : null,
    resetsAt: tightest?.resetsAt ?? null,
  }));
  return planAmong(store, entrants, roles, new Map(Object.entries(exclude)));
}
