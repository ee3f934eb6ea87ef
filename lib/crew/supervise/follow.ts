import { type FSWatcher, watch } from "node:fs";
import { dirname } from "node:path";
import type { Herdr } from "../../herdr/client.ts";
import { attemptById } from "../../ledger/attempts.ts";
import { queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { Crew } from "../crew.ts";
import { type Observation, observeAll } from "../observe/observe.ts";
import { drainObserved } from "../send/queue.ts";
import { announceTrouble } from "./announce.ts";
import { activityOf, SETTLE_MS } from "./outcome.ts";
import { expectedBy } from "./report.ts";
import { type Assignment, needsLead, StatusTracker, type WorkerStatus } from "./status.ts";

export interface FollowOptions<S> {
  timeoutMs: number;
  /** Ends the wait. It is asked after every look, and after every change to a report's folder. */
  until(statuses: S[]): boolean | Promise<boolean>;
  /** The slow poll, for what no event announces. */
  pollMs?: number;
  /** False leaves the workers' queues alone. */
  delivers?: boolean;
  /** Is given a function that wakes the wait, for a caller that changes what `select` or `until` give. */
  onWake?(wake: () => void): void;
}

export interface Followed<S> {
  statuses: S[];
  timedOut: boolean;
  /** Not counting time that the machine spent asleep. */
  elapsedMs: number;
}

/** Fits the two minutes that a lead's shell tool may allow. */
export const DEFAULT_WAIT_MS = 100_000;
const POLL_MS = 2000;
const RESTING_POLL_MS = 250;
/** A dialog counts once two looks this far apart have shown it. */
const DIALOG_MS = 60;
/** A long queue goes out in slices of this length, so that the wait can end between two of them. */
export const DELIVERY_SLICE_MS = 2000;
/** One failed call must not end a wait of hours. */
const FAILURES_TOLERATED = 2;

/** The driver and the teams know more than the core about what needs a person, and notify by themselves. */
const isAnnouncedHere = ({ worker }: WorkerStatus): boolean =>
  worker.workflow === "dispatch" || worker.workflow === "tower";

/** Ends a wait's sleep early, when a report's folder changes or Herdr announces something about a pane. */
class Alarm {
  /** Herdr has announced something since this was last cleared. */
  hasEvent = false;
  private ringing = Promise.withResolvers<void>();
  private readonly folders = new Map<string, FSWatcher>();
  private listening: { panes: string; stop(): void } | undefined;

  constructor(private readonly herdr: Herdr) {}

  readonly ring = (): void => this.ringing.resolve();

  /** Sleeps for `ms` at most. It returns at once if anything has happened since the last sleep. */
  async sleep(ms: number, statuses: WorkerStatus[]): Promise<void> {
    const { ring } = this;
    for (const { attempt, expects = expectedBy(attempt) } of statuses) {
      const folder = expects && dirname(expects.path);
      if (!folder || this.folders.has(folder)) continue;
      try {
        this.folders.set(folder, watch(folder, ring).on("error", ring));
        // The report may have been written just before the watch began.
        ring();
      } catch {
        // The folder is not there yet, or the system has no watches left. The slow poll covers both.
      }
    }
    const panes = statuses.flatMap(({ observed }) => observed?.pane.pane_id ?? []);
    if (this.listening?.panes !== panes.join()) {
      this.listening?.stop();
      const stop = this.herdr.listen(panes, () => {
        this.hasEvent = true;
        ring();
      });
      this.listening = { panes: panes.join(), stop };
    }
    const timer = setTimeout(ring, Math.max(0, ms));
    await this.ringing.promise;
    clearTimeout(timer);
    this.ringing = Promise.withResolvers();
  }

  close(): void {
    this.listening?.stop();
    for (const watcher of this.folders.values()) watcher.close();
  }
}

/** Looks at all workers. A new dialog gets a second look, since one frame can be half drawn. */
async function observeConfirmingDialogs(
  crew: Crew,
  workers: Worker[],
  blocked: Set<number>,
): Promise<(Observation | undefined)[]> {
  for (let failures = 0; ; ) {
    const observations = workers.length > 0 ? await caught(() => observeAll(crew, workers)) : [];
    if (observations instanceof Fault) {
      if (++failures > FAILURES_TOLERATED || observations.code === "state_error") throw observations;
      await Bun.sleep(RESTING_POLL_MS * failures);
      continue;
    }
    const now = workers.filter((_, at) => activityOf(observations[at]) === "blocked").map(({ id }) => id);
    const isSure = now.every((id) => blocked.has(id));
    if (isSure) blocked.clear();
    for (const id of now) blocked.add(id);
    if (isSure) return observations;
    await Bun.sleep(DIALOG_MS);
  }
}

/**
 * The one wait. It returns what is already true, and otherwise wakes on files, Herdr's events and a slow poll.
 * `select` and the attempts are read again at every wake, so the wait sees what other commands start and end.
 */
export async function follow<A extends Assignment>(
  crew: Crew,
  select: () => A[],
  options: FollowOptions<A & WorkerStatus>,
): Promise<Followed<A & WorkerStatus>> {
  const { ledger } = crew;
  const { timeoutMs, delivers = !ledger.isReadOnly } = options;
  const pollMs = Math.min(options.pollMs || POLL_MS, POLL_MS);
  const clock = awakeClock(Math.max(pollMs, DELIVERY_SLICE_MS) + 500);
  const trackers = new Map<string, StatusTracker>();
  const keyOf = ({ worker, attempt }: A): string => `${worker.id} ${attempt?.id}`;
  const trackerOf = (each: A): StatusTracker =>
    trackers.getOrInsertComputed(keyOf(each), () => new StatusTracker(crew, clock));
  const alarm = new Alarm(crew.herdr);
  options.onWake?.(alarm.ring);
  const blocked = new Set<number>();
  let lookAt = 0;
  let lookedFor: string | undefined;
  try {
    for (;;) {
      const assignments = select();
      const workers = assignments.map(({ worker }) => worker);
      // A new worker, attempt or queued message needs a look at once. A change to a file needs no call to Herdr.
      const wanted = assignments
        .map((each) => `${keyOf(each)} ${queuedFor(ledger, each.worker, 1)[0]?.id}`)
        .join();
      const looks = alarm.hasEvent || wanted !== lookedFor || clock() >= lookAt;
      let observations: (Observation | undefined)[] = [];
      if (looks) {
        const sliceMs = Math.min(DELIVERY_SLICE_MS, lookedFor === undefined ? Infinity : timeoutMs - clock());
        [alarm.hasEvent, lookedFor, lookAt] = [false, wanted, Infinity];
        observations = await observeConfirmingDialogs(crew, workers, blocked);
        if (delivers && sliceMs > 0 && (await drainObserved(crew, observations, sliceMs))) {
          observations = await observeConfirmingDialogs(crew, workers, blocked);
          lookAt = 0;
        }
        // A look takes time, in which another command may have replaced an attempt.
        if (select().map(keyOf).join() !== assignments.map(keyOf).join()) continue;
      }
      const statuses = assignments.map((each, at) => {
        if (each.attempt) Object.assign(each.attempt, attemptById(ledger, each.attempt.id));
        if (looks) trackerOf(each).see(each, observations[at]);
        return trackerOf(each).status(each);
      });
      if (looks)
        await Promise.all(statuses.filter(isAnnouncedHere).map((each) => announceTrouble(crew, each)));
      const isDone = await options.until(statuses);
      const elapsedMs = clock();
      // Only a sealed report may end the wait without a fresh look at the screens.
      if (isDone && !looks && !statuses.some(({ report }) => report?.sealed)) lookAt = 0;
      else if (isDone || elapsedMs >= timeoutMs) return { statuses, timedOut: !isDone, elapsedMs };
      const isResting = statuses.some(({ outcome }) => outcome === "resting");
      lookAt = Math.min(lookAt, elapsedMs + Math.min(pollMs, isResting ? RESTING_POLL_MS : pollMs));
      await alarm.sleep(Math.min(lookAt, timeoutMs) - elapsedMs, statuses);
    }
  } finally {
    alarm.close();
  }
}

/** How the workers stand now. With `settle`, one that is at rest gets the moment that it takes to count as settled. */
export async function statusNow<A extends Assignment>(
  crew: Crew,
  assignments: A[],
  settle = false,
): Promise<(A & WorkerStatus)[]> {
  const until = (all: WorkerStatus[]): boolean =>
    !settle || all.every(({ outcome }) => outcome !== "resting");
  return (await follow(crew, () => assignments, { timeoutMs: 2 * SETTLE_MS, until })).statuses;
}

/** Waits until one worker needs the lead. A very short wait is as `statusNow` with `settle`. */
export async function awaitTurn<A extends Assignment>(
  crew: Crew,
  assignment: A,
  timeoutMs: number,
): Promise<A & WorkerStatus> {
  const [status] =
    timeoutMs < 2 * SETTLE_MS
      ? await statusNow(crew, [assignment], true)
      : (await follow(crew, () => [assignment], { timeoutMs, until: (all) => all.every(needsLead) }))
          .statuses;
  return status as A & WorkerStatus;
}
