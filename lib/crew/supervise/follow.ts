import { dirname } from "node:path";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { Crew } from "../crew.ts";
import { observeAll } from "../observe/observe.ts";
import { START_MS } from "../send/brief.ts";
import { drainObserved } from "../send/queue.ts";
import { FolderWatch } from "./folder-watch.ts";
import { BLOCKED_MS, SETTLE_MS } from "./outcome.ts";
import { type Subject, subjectOf, Tracker, type WorkerStatus } from "./status.ts";

export interface WatchOptions {
  timeoutMs: number;
  /** Whether the lead is needed. */
  wakes(standings: WorkerStatus[]): boolean;
  /** The slow poll, for what no event announces. */
  pollMs?: number;
}

export interface Watched {
  standings: WorkerStatus[];
  timedOut: boolean;
  /** Not counting time that the machine spent asleep. */
  elapsedMs: number;
}

/** Fits the two minutes that a lead's shell tool may allow. */
export const DEFAULT_WAIT = "100s";
const POLL_MS = 2000;
const RESTING_POLL_MS = 250;
/** One failed call must not end a wait of hours. */
const FAILURES_TOLERATED = 2;

/** A dialog that has been seen once. No deadline, however short, may pass it off as work. */
const awaitsSecondLook = ({ outcome, observed }: WorkerStatus): boolean =>
  outcome === "working" && observed?.status === "blocked" && observed.view.dialog !== null;

function pauseAfter(standings: WorkerStatus[], pollMs: number): number {
  const pauses = standings.map((standing) => {
    if (awaitsSecondLook(standing)) return BLOCKED_MS;
    return standing.outcome === "resting" ? RESTING_POLL_MS : pollMs;
  });
  return Math.min(pollMs, ...pauses);
}

/** One wait for all subjects. It returns what is already true, then wakes on files and events. */
export async function watch(crew: Crew, subjects: Subject[], options: WatchOptions): Promise<Watched> {
  const { timeoutMs, wakes } = options;
  const pollMs = Math.min(options.pollMs || POLL_MS, POLL_MS);
  const clock = awakeClock(pollMs + 500);
  const trackers = subjects.map((subject) => new Tracker(crew, subject, clock));
  const workers = subjects.map(({ worker }) => worker);
  let alarm = Promise.withResolvers<void>();
  const folders = subjects.flatMap(({ report }) => (report ? dirname(report.path) : []));
  const files = new FolderWatch(folders, () => alarm.resolve());
  let lookAt = 0;
  let failures = 0;
  let stopListening: (() => void) | undefined;
  try {
    for (;;) {
      alarm = Promise.withResolvers();
      // A change to a file needs no call to Herdr.
      const isLookDue = clock() >= lookAt;
      if (isLookDue) {
        lookAt = Number.POSITIVE_INFINITY;
        const observations = await caught(() => observeAll(crew, workers));
        failures = observations instanceof Fault ? failures + 1 : 0;
        if (observations instanceof Fault) {
          if (failures > FAILURES_TOLERATED || observations.code === "state_error") throw observations;
          await Bun.sleep(RESTING_POLL_MS * failures);
          lookAt = 0;
          continue;
        }
        if (await drainObserved(crew, observations)) {
          lookAt = 0;
          continue;
        }
        for (const [at, tracker] of trackers.entries()) tracker.see(observations[at]);
      }
      const standings = trackers.map((tracker) => tracker.standing());
      const elapsedMs = clock();
      const woke = wakes(standings);
      // Whatever depends on the screen is judged on a fresh one.
      const needsLook = !isLookDue && woke && !standings.some(({ file }) => file?.sealed);
      const deadline = standings.some(awaitsSecondLook) ? Number.POSITIVE_INFINITY : timeoutMs;
      if (needsLook) lookAt = 0;
      else if (woke || elapsedMs >= deadline) return { standings, timedOut: !woke, elapsedMs };
      // Not before now: a process that has watched a folder is slower to exit.
      files.renew();
      const live = standings.flatMap(({ observed }) => observed?.pane.pane_id ?? []);
      stopListening ??= crew.herdr.listen(live, () => {
        lookAt = 0;
        alarm.resolve();
      });
      lookAt = Math.min(lookAt, elapsedMs + pauseAfter(standings, pollMs));
      const timer = setTimeout(alarm.resolve, Math.max(0, Math.min(lookAt, deadline) - elapsedMs));
      await alarm.promise;
      clearTimeout(timer);
    }
  } finally {
    stopListening?.();
    files.close();
  }
}

export interface Assignment {
  worker: Worker;
  attempt: Attempt | undefined;
}

export function isOver({ outcome }: WorkerStatus): boolean {
  return outcome === "complete" || outcome === "settled";
}

export function needsLead({ outcome }: WorkerStatus): boolean {
  return outcome !== "working" && outcome !== "resting";
}

export function awaitTurns(crew: Crew, owing: Assignment[], options: WatchOptions): Promise<Watched> {
  return watch(
    crew,
    owing.map(({ worker, attempt }) => subjectOf(worker, attempt, false)),
    options,
  );
}

const mayBeBlocked = (standing: WorkerStatus): boolean =>
  !needsLead(standing) && standing.observed?.status === "blocked";

/** How the turns stand at this moment. Only a dialog gets a second look. */
export async function glanceAtTurns(crew: Crew, owing: Assignment[]): Promise<WorkerStatus[]> {
  const wakes = (all: WorkerStatus[]): boolean => !all.some(mayBeBlocked);
  return (await awaitTurns(crew, owing, { timeoutMs: 5 * BLOCKED_MS, wakes })).standings;
}

/** Waits for one turn. However short the wait, a worker that is at rest gets the time to count as settled. */
export async function awaitTurn(crew: Crew, owing: Assignment, timeoutMs: number): Promise<WorkerStatus> {
  const leastMs = 2 * SETTLE_MS;
  const isPlain = (each: WorkerStatus): boolean => each.outcome !== "resting" && !mayBeBlocked(each);
  const wakes = (all: WorkerStatus[]): boolean => all.every(timeoutMs < leastMs ? isPlain : needsLead);
  const { standings } = await awaitTurns(crew, [owing], { timeoutMs: Math.max(timeoutMs, leastMs), wakes });
  return standings[0] as WorkerStatus;
}

/** A turn that has begun is working until it has settled, however quick it was. One that never did has stalled. */
export function asBegun(standing: WorkerStatus): WorkerStatus {
  const { outcome, attempt } = standing;
  if (outcome !== "resting" || !attempt || attempt.held) return standing;
  if (attempt.started_at) return { ...standing, outcome: "working" };
  return Date.now() - attempt.opened_at >= START_MS ? { ...standing, outcome: "stalled" } : standing;
}
