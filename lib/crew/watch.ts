import { dirname } from "node:path";
import { caught, Fault } from "../cli/fault.ts";
import { awakeClock } from "./awake-clock.ts";
import type { Crew } from "./crew.ts";
import { FolderWatch } from "./folder-watch.ts";
import { lookAtAll } from "./look.ts";
import { BLOCKED_MS } from "./outcome.ts";
import { drainSeen } from "./queue.ts";
import { type Standing, type Subject, Tracker } from "./tracker.ts";

export interface WatchOptions {
  timeoutMs: number;
  /** Whether the lead is needed. */
  wakes(standings: Standing[]): boolean;
  /** The slow poll, for what no event announces. */
  pollMs?: number;
}

export interface Watched {
  standings: Standing[];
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
const awaitsSecondLook = ({ outcome, sight }: Standing): boolean =>
  outcome === "working" && sight?.status === "blocked" && sight.view.dialog !== null;

function pauseAfter(standings: Standing[], pollMs: number): number {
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
        const sights = await caught(() => lookAtAll(crew, workers));
        failures = sights instanceof Fault ? failures + 1 : 0;
        if (sights instanceof Fault) {
          if (failures > FAILURES_TOLERATED || sights.code === "state_error") throw sights;
          await Bun.sleep(RESTING_POLL_MS * failures);
          lookAt = 0;
          continue;
        }
        if (await drainSeen(crew, sights)) {
          lookAt = 0;
          continue;
        }
        for (const [at, tracker] of trackers.entries()) tracker.see(sights[at]);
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
      const live = standings.flatMap(({ sight }) => sight?.pane.pane_id ?? []);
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
