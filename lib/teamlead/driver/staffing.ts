import { ownWorkers } from "../../crew/mod.ts";
import { identityOf } from "../../git/repository.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { authorTest } from "../gate/authors.ts";
import { adoptLine, currentTeam, recoverLine } from "../members.ts";
import { planSeats } from "../seating/plan.ts";
import { type DriverContext, type TaskContext, taskLine } from "./context.ts";
import { headroomOf, measure } from "./headroom.ts";
import { reservations, type Seat, type Task } from "./tables.ts";

interface Pool {
  /** Running workers that the task has reserved, and those that no task has. */
  own: Worker[];
  free: Worker[];
  /** Agents that would serve once the lead adopts them. */
  found: string[];
  /** Workers that the task has reserved, and that Herdr does not show running. */
  lost: string[];
  /** Why members of the team cannot be had. */
  missing: Fault[];
}

type Work = Pick<Task, "branch" | "checkout">;
type Judges = Record<"reviewer" | "tester", Worker>;

const namesOf = (workers: Worker[]): string[] => workers.map(({ name }) => name);

export async function poolOf({ crew, flags }: DriverContext, checkout: string, task?: Task): Promise<Pool> {
  const { workers, missing } = await currentTeam(crew, flags);
  // A member that could not be looked up is no vacancy.
  const failure = missing.find(({ fault }) => fault.kind === "tool");
  if (failure) throw failure.fault;
  const reserved = reservations(crew.ledger);
  const named = workers.filter(({ origin }) => origin !== "found");
  // A hired worker has the permissions and the writable folders of the repository that it was launched in.
  const servesHere = ({ origin, cwd }: Worker): boolean =>
    origin !== "owned" || !cwd || identityOf(cwd) === identityOf(checkout);
  const isOwn = (id: number): boolean => task !== undefined && reserved.get(id) === task.id;
  return {
    own: named.filter(({ id }) => isOwn(id)),
    free: named.filter((worker) => !reserved.has(worker.id) && servesHere(worker)),
    found: namesOf(workers.filter(({ origin }) => origin === "found")),
    lost: namesOf(ownWorkers(crew).filter(({ id }) => isOwn(id) && !named.some((each) => each.id === id))),
    missing: missing.map(({ fault }) => fault),
  };
}

function tooFew(
  driver: DriverContext,
  { found, lost, missing }: Pool,
  lack: string,
  more: (string | false)[],
): Fault {
  const ways = [
    lost.length > 0 &&
      `first bring back ${lost.join(", ")}, which Herdr does not show running: ${recoverLine(driver.flags)}`,
    found.length > 0 &&
      `adopt the agents in this repository, whose context will be cleared: ${adoptLine(driver.flags, found)}`,
    "add --hire with the kinds to launch, such as --hire claude,codex,claude",
    ...more,
  ];
  return new Fault("too_few_workers", lack, {
    next: `Repeat the command, but ${ways.filter(Boolean).join("; or ")}`,
    details: missing.length > 0 ? { unavailable: missing.map((fault) => fault.toJSON()) } : {},
  });
}

function isNoAuthor({ crew }: DriverContext, work: Work): (worker: Worker) => boolean {
  const isAuthor = authorTest(crew.ledger, work);
  return (worker) => !isAuthor(worker);
}

/** Plans these roles. With `folds`, the tester reviews too. */
function seat<Role extends string>(
  driver: DriverContext,
  workers: Worker[],
  roles: Role[],
  barred: Worker[],
  folds = false,
): Record<Role, Worker> {
  const planned = roles.filter((role) => !(folds && role === "reviewer"));
  const bars = planned.filter((role) => role !== "developer").map((role) => [role, namesOf(barred)]);
  const { assignments, rationale } = planSeats(driver.crew, workers, planned, Object.fromEntries(bars));
  driver.remarks.plan = folds
    ? [...rationale, `note: ${assignments.tester} reviews and then tests`]
    : rationale;
  const holder = (role: string): Worker | undefined =>
    workers.find(({ name }) => name === (assignments[role] ?? assignments.tester));
  return Object.fromEntries(roles.map((role) => [role, holder(role)])) as Record<Role, Worker>;
}

/** All three seats are filled at the start, so that no other task can take the judges meanwhile. */
export async function seatTeam(
  driver: DriverContext,
  work: Work,
  mayFold: boolean,
): Promise<Judges & { developer: Worker }> {
  const pool = await poolOf(driver, work.checkout);
  const { free } = pool;
  const outsiders = free.filter(isNoAuthor(driver, work));
  const judges = Math.min(outsiders.length, free.length - 1);
  if (judges < (mayFold ? 1 : 2)) {
    const lack = `A task needs a developer and two judges that have not written on ${work.branch}. The free workers are: ${namesOf(free).join(", ") || "none"}`;
    throw tooFew(driver, pool, lack, [judges === 1 && "add --fold, and one of them reviews and then tests"]);
  }
  await measure(driver, free);
  const authors = free.filter((worker) => !outsiders.includes(worker));
  return seat(driver, free, ["developer", "tester", "reviewer"], authors, judges === 1);
}

/** The task's own workers if they suffice, and otherwise free ones too. An author never judges. */
export async function seatJudges(context: TaskContext): Promise<Judges> {
  const { task } = context;
  const pool = await poolOf(context, task.checkout, task);
  const mayJudge = isNoAuthor(context, task);
  const hasQuota = (worker: Worker): boolean => headroomOf(context, worker) !== 0;
  const own = pool.own.filter(mayJudge);
  const able = own.filter(hasQuota).length >= 2 ? own : [...own, ...pool.free.filter(mayJudge)];
  if (able.length < (task.folds ? 1 : 2)) {
    const lack = `Verification needs two workers that are no authors, and has: ${namesOf(able).join(", ") || "none"}`;
    throw tooFew(context, pool, lack, [able.length === 1 && "add --fold, and it reviews and then tests"]);
  }
  await measure(context, able);
  const folds = Boolean(task.folds) && able.filter(hasQuota).length < 2;
  // They are in the plan only as a bar, which makes it prefer a reviewer of another kind.
  const authors = pool.own.filter((worker) => !mayJudge(worker));
  return seat(context, [...able, ...authors], ["tester", "reviewer"], authors, folds);
}

/** The worker with the most headroom that may take this seat over, and that leaves the task a judge. */
export async function successorFor(
  context: TaskContext,
  { role, worker_id }: Seat,
  seated: number[],
): Promise<Worker> {
  const pool = await poolOf(context, context.task.checkout, context.task);
  const others = [...pool.own, ...pool.free].filter(({ id }) => id !== worker_id);
  const judges = others.filter(isNoAuthor(context, context.task));
  const eligible =
    role !== "developer" ? judges : others.filter((worker) => judges.some((judge) => judge !== worker));
  await measure(context, eligible);
  const able = eligible.filter((worker) => headroomOf(context, worker) !== 0);
  if (able.length === 0) {
    const waits = `wait for a spent quota: ${taskLine(context, "wait", context.task.name, "--for-reset")}`;
    throw tooFew(
      context,
      pool,
      `No other worker with quota can take the ${role}'s seat and leave the task a judge`,
      [waits],
    );
  }
  const unseated = able.filter(({ id }) => !seated.includes(id));
  return seat(context, unseated.length > 0 ? unseated : able, [role], [])[role];
}
