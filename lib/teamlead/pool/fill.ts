import { identityOf } from "../../git/repository.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { chainLengths } from "../backlog/dependencies.ts";
import { whyNoStarts } from "../backlog/holds.ts";
import { type DriverContext, ownTasks, withSeating } from "../driver/context.ts";
import { snapshotOf } from "../driver/evidence.ts";
import { dueVacancies, stateOf, type TaskSnapshot } from "../driver/state.ts";
import { type Seat, seatsOf, type Task } from "../driver/tables.ts";
import { planSeats } from "../seating/plan.ts";
import { byUrgency, match, type Opening, type Urgency, type Vacancy } from "./match.ts";
import { lookAtPool, type Pool, vacancyIn, workersFor } from "./pool.ts";

/** What one round of seating found. */
export interface Filled {
  /** Why each task's seats went to whom they did, by the task's id. */
  plans: Map<number, string[]>;
  /** A seat is vacant while a free worker ends its turn. */
  awaitsTurnEnd: boolean;
  /** Workers that are not running, and that a run would like back. */
  lost: Worker[];
}

interface SeatVacancy extends Vacancy {
  seat: Seat;
  task: Task;
}

/** For this long, a seat whose worktree is being set up keeps a free worker from less urgent work. */
const SETUP_CLAIM_MS = 2000;

const isUnbegun = ({ stage, seats }: TaskSnapshot): boolean =>
  stage.kind === "build" && seats.every(({ seat }) => seat.worker_id === null && seat.replaces === null);

function wantsWorker(ledger: Ledger, snapshot: TaskSnapshot): boolean {
  const isQueued = stateOf(snapshot) === "queued" && snapshot.awaits.length === 0;
  if (!isQueued && dueVacancies(snapshot).length === 0) return false;
  return !(isUnbegun(snapshot) && whyNoStarts(ledger, snapshot.task));
}

/** The lead's tasks that could use a worker now, most urgent first. */
function waitingTasks(driver: DriverContext): TaskSnapshot[] {
  const { ledger } = driver.crew;
  const tasks = ownTasks(driver.crew);
  const sql = "SELECT on_id FROM driver_dependencies WHERE task_id = ?";
  const awaited = ({ id }: Task): number[] =>
    ledger.all<{ on_id: number }>(sql, id).map(({ on_id }) => on_id);
  const chainOf = chainLengths(new Map(tasks.map((task) => [task.id, awaited(task)])));
  const urgencyOf = ({ task, stage, seats }: TaskSnapshot): Urgency => ({
    stage: stage.kind,
    begun: seats.filter(({ seat }) => seat.worker_id !== null || seat.replaces !== null).length,
    chain: chainOf(task.id),
    task: task.id,
  });
  return tasks
    .filter((task) => seatsOf(ledger, task).some(({ state }) => state === "vacant"))
    .map((task) => snapshotOf({ ...driver, task }))
    .filter((snapshot) => wantsWorker(ledger, snapshot))
    .sort((a, b) => byUrgency(urgencyOf(a), urgencyOf(b)));
}

function vacanciesOf(driver: DriverContext, pool: Pool, snapshot: TaskSnapshot): SeatVacancy[] {
  const { task, stage, seats } = snapshot;
  const claimsWorker = ({ ready, opened_at }: Seat): boolean =>
    Boolean(ready) || Date.now() - Math.max(opened_at, stage.opened_at ?? 0) < SETUP_CLAIM_MS;
  const partner = seats.find(({ seat, worker }) => worker && seat.role !== "developer")?.worker?.id;
  const due = dueVacancies(snapshot);
  // A stage's seats are offered together, so that a lone judge reviews first whichever setup ends first.
  return (due.every(({ seat }) => claimsWorker(seat)) ? due : []).map(({ seat }) => ({
    ...vacancyIn(driver, pool, task, seat.role),
    ...{ seat, task, stage: stage.id, prefers: seat.prefers, avoids: seat.avoids },
    // Outside a run, a fix stays with its author, and the lead is told if that worker cannot go on.
    insists: !task.run_id,
    partner: seat.role === "developer" ? undefined : partner,
    mayFold: Boolean(task.folds),
  }));
}

/** Picks by headroom, as `plan` does. */
function choose(
  { crew }: DriverContext,
  pool: Pool,
  openings: Opening<SeatVacancy>[],
  filled: Filled,
): number[] {
  const [{ vacancy }] = openings as [Opening<SeatVacancy>];
  const isCandidate = (id: number, { candidates }: Opening<SeatVacancy>): boolean =>
    candidates.some((each) => each.id === id);
  // Authors are in the plan only as a bar, which makes it prefer a reviewer of another kind.
  const workers = pool.members
    .map(({ worker }) => worker)
    .filter(({ id }) => vacancy.authors.has(id) || openings.some((opening) => isCandidate(id, opening)));
  const bars = Object.fromEntries(
    openings.map((opening) => [
      opening.vacancy.role,
      workers.flatMap(({ id, name }) => (isCandidate(id, opening) ? [] : name)),
    ]),
  );
  const { assignments, rationale } = planSeats(crew, workers, Object.keys(bars), bars);
  filled.plans.set(vacancy.task.id, rationale);
  return openings.map(
    ({ vacancy: { role } }) => workers.find(({ name }) => name === assignments[role])?.id ?? 0,
  );
}

/** Starts a queued task for each worker that has nothing to do, and one more, so that a worktree is ready in time. */
function startQueued(ledger: Ledger, pool: Pool, unbegun: TaskSnapshot[], taken: Set<number>): void {
  for (const group of Map.groupBy(unbegun, ({ task }) => identityOf(task.checkout)).values()) {
    const workers = workersFor(pool, group[0]?.task.checkout ?? "");
    const idle = workers.filter(({ id, isBusy, obstacle }) => !isBusy && !obstacle && !taken.has(id));
    for (const { stage } of group.slice(0, idle.length + 1))
      ledger.updateIf("driver_stages", stage, { opened_at: null }, { opened_at: Date.now() });
  }
}

/**
 * Gives the lead's free workers to its vacant seats, and starts queued tasks. It types nothing. A lost worker for
 * which `isComingBack` holds is waited for, and not replaced.
 */
export function fillSeats(driver: DriverContext, isComingBack: (worker: Worker) => boolean): Promise<Filled> {
  const { ledger } = driver.crew;
  return withSeating(driver, async () => {
    const filled: Filled = { plans: new Map(), awaitsTurnEnd: false, lost: [] };
    if (waitingTasks(driver).length === 0) return filled;
    const pool = await lookAtPool(driver);
    // Read again after the look: what freed a worker meanwhile may also have stopped new starts.
    const waiting = waitingTasks(driver);
    if (waiting.some(({ task }) => task.run_id)) {
      const expected = pool.members.filter(({ worker, isRunning }) => !isRunning && isComingBack(worker));
      filled.lost = expected.flatMap(({ worker, isHeld }) => (isHeld ? [] : worker));
      for (const member of expected) Object.assign(member, { isRunning: true, isHeld: true });
    }
    const vacancies = waiting.flatMap((snapshot) => vacanciesOf(driver, pool, snapshot));
    const { seated, lacks } = match(vacancies, (openings) => choose(driver, pool, openings, filled));
    for (const vacancy of vacancies) {
      const worker_id = vacancy.seat.ready ? seated.get(vacancy) : undefined;
      const fields = worker_id ? ({ state: "held", worker_id } as const) : {};
      ledger.updateIf(
        "driver_seats",
        vacancy.seat,
        { state: "vacant" },
        { ...fields, lack: lacks.get(vacancy) ?? null },
      );
    }
    const served = new Set([...seated.keys()].map(({ task }) => task));
    const unbegun = waiting.filter((snapshot) => isUnbegun(snapshot) && !served.has(snapshot.task));
    startQueued(ledger, pool, unbegun, new Set(seated.values()));
    filled.awaitsTurnEnd = lacks.size > 0 && pool.members.some(({ isInTurn }) => isInTurn);
    return filled;
  });
}
