import { follow, SETTLE_MS, type WorkerStatus } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import { isLocked, tryLock } from "../../ledger/lock.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault, isOutage } from "../../util/fault.ts";
import { type Filled, fillSeats } from "../pool/fill.ts";
import { TURN_END_MS } from "../steps/accept-report.ts";
import { type DriverContext, requireLeadOf, type TaskContext, withTask } from "./context.ts";
import { assignmentsOf, snapshotOf } from "./evidence.ts";
import { recordNeed } from "./needs.ts";
import { backOff, isAboutToBrief, pauseAfter } from "./pace.ts";
import type { TaskSnapshot } from "./state.ts";
import { type StepMemory, step } from "./step.ts";
import { type Task, taskById } from "./tables.ts";
import { bringBack, noteSeats } from "./trouble.ts";

export interface Driving {
  /** The tasks that the command is about. Every other task of the lead is driven too, since all share its workers. */
  named?: TaskContext[];
  /** On the command's clock. */
  timeoutMs: number;
  /** Whether the command has what it waits for. It is given the lead's tasks, and those that ended meanwhile. */
  until(snapshots: TaskSnapshot[]): boolean;
  /** Called after the ledger has changed for any of those. */
  onChange?(): void;
}

/** One task, as this command follows it. */
interface Tracked {
  context: TaskContext;
  memory: StepMemory;
  snapshot: TaskSnapshot;
  /** What the ledger held, and what its workers showed, when its last step began. */
  stored?: string;
  shown?: string;
  changedAt: number;
  dueAt: number;
  /** Steps in a row that failed. */
  failures: number;
}

interface Marks {
  id: number;
  mark: string;
  waits: string;
}

/**
 * Two marks for each task that has steps left. `mark` changes with whatever calls for a step. `waits` changes with
 * what a step has found, which only the seating has to know.
 */
const MARKS = `SELECT id, json_array(state, run_id, stopped, unapproved, until, max_fixes, folds, merged_sha,
    (SELECT json_array(id, opened_at) FROM driver_stages WHERE task_id = task.id ORDER BY id DESC LIMIT 1),
    (SELECT group_concat(json_array(id, state, lack, ready)) FROM driver_seats WHERE task_id = task.id),
    (SELECT max(id) FROM driver_decisions WHERE task_id = task.id),
    (SELECT group_concat(state) FROM driver_dependencies CROSS JOIN driver_tasks ON id = on_id WHERE task_id = task.id)
  ) AS mark, json_array(
    (SELECT group_concat(stuck) FROM driver_seats WHERE task_id = task.id),
    (SELECT max(id) FROM driver_needs WHERE task_id = task.id AND met_at IS NULL)
  ) AS waits FROM driver_tasks AS task
  WHERE socket = ? AND lead = ? AND outcome IS NULL AND (state = 'open' OR run_id IS NOT NULL)`;

/** How often the ledger is read: while a step may free a worker, and otherwise. */
const BUSY_TICK_MS = 25;
const IDLE_TICK_MS = 500;
const SEATING_POLL_MS = 2000;
const SEATING_FAILURES_TOLERATED = 2;
/** Once a command has its result, steps that lead to further steps may keep it for this long. */
const WINDING_UP_MS = 10_000;
/** A longer gap between two ticks means that the machine slept. */
const ASLEEP_MS = 60_000;

type Lead = Pick<Task, "socket" | "lead">;

const drivingLock = ({ socket, lead }: Lead): string => `the driving of the tasks of ${lead} on ${socket}`;

/** Whether some command is driving this lead's tasks right now. */
export const isDriven = (lead: Lead): boolean => isLocked(drivingLock(lead));

/** Runs `step` for each of a lead's tasks whenever something has changed for it, and seats workers in between. */
class Scheduler {
  private readonly tracked = new Map<number, Tracked>();
  /** The jobs under way: a task's step by its id, the seating and a recovery. */
  private readonly jobs = new Set<number | string>();
  private readonly seating = { marks: "", changedAt: 0, dueAt: 0, failures: 0, awaitsTurnEnd: false };
  /** Each lost worker is brought back once for each brief that it has had. */
  private readonly revived = new Set<string>();
  private readonly began = performance.now();
  private alarm = Promise.withResolvers<void>();
  private statuses: WorkerStatus[] | undefined;
  private wakeWatcher = (): void => {};
  private isOver = false;
  private failure: Fault | undefined;

  constructor(
    private readonly driver: DriverContext,
    private readonly driving: Driving,
  ) {
    for (const context of driving.named ?? []) this.track(context);
  }

  private track(context: TaskContext): Tracked {
    const memory = { statuses: [], faults: new Map(), resumed: new Set<number>(), retryAt: new Map() };
    const tracked = { context, memory, snapshot: snapshotOf(context), changedAt: 0, dueAt: 0, failures: 0 };
    return this.tracked.getOrInsert(context.task.id, tracked);
  }

  private readMarks(): Map<number, Marks> {
    const { ledger, herdr, lead } = this.driver.crew;
    const rows = ledger.all<Marks>(MARKS, herdr.socket, lead);
    for (const { id } of rows)
      if (!this.tracked.has(id)) this.track({ ...this.driver, remarks: {}, task: taskById(ledger, id) });
    return new Map(rows.map((row) => [row.id, row]));
  }

  private launch(name: number | string, job: () => Promise<unknown>): void {
    this.jobs.add(name);
    void caught(job).then((result) => {
      if (result instanceof Fault) this.failure ??= result;
      this.jobs.delete(name);
      this.alarm.resolve();
    });
  }

  /** A task's failure is its own, unless Herdr or the ledger is out of reach. */
  private async stepOf(tracked: Tracked): Promise<void> {
    const { context, memory } = tracked;
    const before = assignmentsOf(tracked.snapshot).map(({ attempt }) => attempt?.id);
    await withTask(context, async () => {
      // Another pane may have taken the tasks over, which ends this command.
      requireLeadOf(context);
      memory.statuses = this.statuses ?? [];
      const result = await caught(() => step(context, memory));
      const outage = [result, ...memory.faults.values()].find(
        (each) => each instanceof Fault && isOutage(each),
      );
      if (outage) throw outage;
      const fault = result instanceof Fault ? result : undefined;
      tracked.failures = fault ? tracked.failures + 1 : 0;
      // A run tries again before it troubles anyone.
      const isTold = !context.task.run_id || tracked.failures > 1;
      tracked.snapshot =
        result instanceof Fault
          ? { ...snapshotOf(context, memory), fault: isTold ? fault : undefined }
          : result;
      if (context.task.state !== "open" || (fault && !isTold)) return;
      if (fault) noteSeats(context, tracked.snapshot);
      await recordNeed(context, tracked.snapshot);
    });
    const now = performance.now();
    tracked.dueAt = now + pauseAfter(tracked.snapshot, now - tracked.changedAt, tracked.failures);
    if (
      !Bun.deepEquals(
        before,
        assignmentsOf(tracked.snapshot).map(({ attempt }) => attempt?.id),
      )
    )
      this.wakeWatcher();
  }

  private revival(worker: Worker): string {
    return `${worker.id} ${latestAttempt(this.driver.crew.ledger, worker)?.id}`;
  }

  private revive({ lost }: Filled): void {
    if (lost.length === 0 || this.jobs.has("recovery")) return;
    this.launch("recovery", async () => {
      await bringBack(this.driver, lost);
      for (const worker of lost) this.revived.add(this.revival(worker));
      this.seating.marks = "";
    });
  }

  private async seat(): Promise<void> {
    const { seating } = this;
    const filled = await caught(() =>
      fillSeats(this.driver, (worker) => !this.revived.has(this.revival(worker))),
    );
    const now = performance.now();
    seating.dueAt = now + backOff(now - seating.changedAt, SEATING_POLL_MS);
    if (filled instanceof Fault) {
      seating.marks = "";
      if (++seating.failures > SEATING_FAILURES_TOLERATED) throw filled;
      return await Bun.sleep(IDLE_TICK_MS);
    }
    Object.assign(seating, { failures: 0, awaitsTurnEnd: filled.awaitsTurnEnd });
    if (!filled.awaitsTurnEnd) seating.dueAt = now + SEATING_POLL_MS;
    for (const [id, plan] of filled.plans)
      Object.assign(this.tracked.get(id)?.context.remarks ?? {}, { plan });
    this.revive(filled);
  }

  private shownBy({ snapshot }: Tracked): string {
    const attempts = assignmentsOf(snapshot).map(({ attempt }) => attempt?.id);
    return JSON.stringify(
      (this.statuses ?? [])
        .filter(
          ({ attempt, outcome }) =>
            attempts.includes(attempt?.id) && outcome !== "resting" && outcome !== "working",
        )
        .map(({ attempt, outcome, dialog }) => [attempt?.id, outcome, dialog]),
    );
  }

  /** Starts the jobs that a change to the ledger calls for. With `polls`, also those that a worker or a timer does. */
  private launchDue(marks: Map<number, Marks>, polls: boolean): void {
    const now = performance.now();
    for (const [id, tracked] of this.tracked) {
      const [stored, shown] = [marks.get(id)?.mark ?? "over", this.shownBy(tracked)];
      const hasChanged = stored !== tracked.stored || (polls && shown !== tracked.shown);
      if (this.jobs.has(id) || !(hasChanged || (polls && marks.has(id) && now >= tracked.dueAt))) continue;
      Object.assign(tracked, { stored, shown, changedAt: hasChanged ? now : tracked.changedAt });
      this.launch(id, () => this.stepOf(tracked));
    }
    const all = JSON.stringify([...marks.values()]);
    const hasChanged = all !== this.seating.marks;
    if (this.jobs.has("seating") || !(hasChanged || (polls && now >= this.seating.dueAt))) return;
    Object.assign(this.seating, { marks: all, changedAt: hasChanged ? now : this.seating.changedAt });
    this.launch("seating", () => this.seat());
    if (hasChanged) this.driving.onChange?.();
  }

  private snapshots(): TaskSnapshot[] {
    return [...this.tracked.values()].map(({ snapshot }) => snapshot);
  }

  /**
   * Whether to stop. Past its timeout, a command stays briefly for a brief that is about to go out or a worker to
   * settle.
   */
  private isTimeUp(): boolean {
    if (this.driver.clock() < this.driving.timeoutMs) return false;
    const elapsed = performance.now() - this.began;
    const isImminent = (snapshot: TaskSnapshot): boolean =>
      isAboutToBrief(snapshot, this.seating.awaitsTurnEnd);
    if (elapsed < TURN_END_MS && this.snapshots().some(isImminent)) return false;
    return elapsed >= 2 * SETTLE_MS || !this.statuses?.some(({ outcome }) => outcome === "resting");
  }

  private async watch(): Promise<void> {
    const result = await caught(() =>
      follow(this.driver.crew, () => this.snapshots().flatMap(assignmentsOf), {
        timeoutMs: Number.POSITIVE_INFINITY,
        onWake: (wake) => {
          this.wakeWatcher = wake;
        },
        until: (statuses) => {
          this.statuses = statuses;
          this.alarm.resolve();
          return this.isOver;
        },
      }),
    );
    if (result instanceof Fault) this.failure ??= result;
    this.alarm.resolve();
  }

  /** Sleeps until something happens. Time that the machine spends asleep is not charged to any seat. */
  private async sleep(): Promise<void> {
    const timers = [...this.tracked.values(), this.seating].map(({ dueAt }) => dueAt - performance.now());
    const soonest = Math.min(IDLE_TICK_MS, ...timers.filter((ms) => ms > 0));
    const timer = setTimeout(this.alarm.resolve, this.jobs.size > 0 ? BUSY_TICK_MS : soonest);
    const from = Date.now();
    await this.alarm.promise;
    clearTimeout(timer);
    this.alarm = Promise.withResolvers();
    const gap = Date.now() - from;
    const sql = "UPDATE driver_seats SET working_since = min(working_since + ?, ?) WHERE state = 'held'";
    if (gap > ASLEEP_MS) this.driver.crew.ledger.run(sql, gap, Date.now());
  }

  async run(): Promise<TaskSnapshot[]> {
    this.readMarks();
    const watching = this.watch();
    const { herdr, lead } = this.driver.crew;
    let doneAt: number | undefined;
    let release: (() => void) | undefined;
    try {
      while (!this.failure || this.jobs.size > 0) {
        // Several commands may drive at once. When the one that has the lock ends, another takes it.
        release ??= tryLock(drivingLock({ socket: herdr.socket, lead }));
        if (this.statuses && !this.failure) {
          const marks = this.readMarks();
          const isDone = this.isTimeUp() || this.driving.until(this.snapshots());
          doneAt = isDone ? (doneAt ?? performance.now()) : undefined;
          if (performance.now() - (doneAt ?? Infinity) < WINDING_UP_MS) this.launchDue(marks, !isDone);
          if (isDone && this.jobs.size === 0) return this.snapshots();
        }
        await this.sleep();
      }
      throw this.failure;
    } finally {
      this.isOver = true;
      release?.();
      this.wakeWatcher();
      await watching;
    }
  }
}

/** Drives all of the lead's tasks until `until` holds or the time is up. Gives where they then stand. */
export function drive(driver: DriverContext, driving: Driving): Promise<TaskSnapshot[]> {
  return new Scheduler(driver, driving).run();
}
