import type { Attempt } from "../ledger/attempts.ts";
import type { Worker } from "../ledger/workers.ts";
import { START_MS } from "./brief.ts";
import type { Crew } from "./crew.ts";
import { BLOCKED_MS, SETTLE_MS } from "./outcome.ts";
import { type Standing, subjectOf } from "./tracker.ts";
import { type Watched, type WatchOptions, watch } from "./watch.ts";

export interface Owing {
  worker: Worker;
  attempt: Attempt | undefined;
}

export function isOver({ outcome }: Standing): boolean {
  return outcome === "complete" || outcome === "settled";
}

export function needsLead({ outcome }: Standing): boolean {
  return outcome !== "working" && outcome !== "resting";
}

export function awaitTurns(crew: Crew, owing: Owing[], options: WatchOptions): Promise<Watched> {
  return watch(
    crew,
    owing.map(({ worker, attempt }) => subjectOf(worker, attempt, false)),
    options,
  );
}

const mayBeBlocked = (standing: Standing): boolean =>
  !needsLead(standing) && standing.sight?.status === "blocked";

/** How the turns stand at this moment. Only a dialog gets a second look. */
export async function glanceAtTurns(crew: Crew, owing: Owing[]): Promise<Standing[]> {
  const wakes = (all: Standing[]): boolean => !all.some(mayBeBlocked);
  return (await awaitTurns(crew, owing, { timeoutMs: 5 * BLOCKED_MS, wakes })).standings;
}

/** Waits for one turn. However short the wait, a worker that is at rest gets the time to count as settled. */
export async function awaitTurn(crew: Crew, owing: Owing, timeoutMs: number): Promise<Standing> {
  const leastMs = 2 * SETTLE_MS;
  const isPlain = (each: Standing): boolean => each.outcome !== "resting" && !mayBeBlocked(each);
  const wakes = (all: Standing[]): boolean => all.every(timeoutMs < leastMs ? isPlain : needsLead);
  const { standings } = await awaitTurns(crew, [owing], { timeoutMs: Math.max(timeoutMs, leastMs), wakes });
  return standings[0] as Standing;
}

/** A turn that has begun is working until it has settled, however quick it was. One that never did has stalled. */
export function asBegun(standing: Standing): Standing {
  const { outcome, attempt } = standing;
  if (outcome !== "resting" || !attempt || attempt.held) return standing;
  if (attempt.started_at) return { ...standing, outcome: "working" };
  return Date.now() - attempt.opened_at >= START_MS ? { ...standing, outcome: "stalled" } : standing;
}
