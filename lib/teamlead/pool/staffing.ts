import type { Worker } from "../../ledger/workers.ts";
import { type DriverContext, type TaskContext, taskLine } from "../driver/context.ts";
import type { Seat, Task } from "../driver/tables.ts";
import { allowedIn, type PoolWorker, type Vacancy } from "./match.ts";
import { lookAtPool, type Member, membersFor, namesOf, type Pool, tooFew, vacancyIn } from "./pool.ts";

// Whether the pool can staff a task at all, whoever is busy at the moment.

/** Refuses a task that the pool could never take through verification. Gives the members that serve it. */
export function requireTeam(
  driver: DriverContext,
  pool: Pool,
  work: Pick<Task, "branch" | "checkout">,
  mayFold: boolean,
  needsDeveloper = true,
): Member[] {
  const vacancy = vacancyIn(driver, pool, work, "developer");
  const judgesBeside = (id?: number): number => {
    const judges = (["reviewer", "tester"] as const).map((role) =>
      allowedIn({ ...vacancy, role }).filter((each) => each.id !== id),
    );
    return judges.some(({ length }) => length === 0) ? 0 : new Set(judges.flat()).size;
  };
  const judges = needsDeveloper
    ? Math.max(0, ...allowedIn(vacancy).map(({ id }) => judgesBeside(id)))
    : judgesBeside();
  const running = membersFor(pool, work.checkout).filter(({ isRunning }) => isRunning);
  if (judges >= (mayFold ? 1 : 2)) return running;
  const kinds = Object.keys(vacancy.kinds).length > 0 ? ", each of a kind that `repo --role` allows" : "";
  const lack = `A task needs ${needsDeveloper ? "a developer and " : ""}${mayFold ? "a judge that has" : "two judges that have"} not written on ${work.branch}${kinds}. The workers are: ${namesOf(running).join(", ") || "none"}`;
  throw tooFew(driver, pool, lack, [judges === 1 && "add --fold, and one of them reviews and then tests"]);
}

function successorsIn(vacancy: Vacancy, { id }: Worker): PoolWorker[] {
  return allowedIn(vacancy).filter((other) => other.id !== id && !other.obstacle);
}

/** Whether another worker with quota may take the seat, now or when it comes free. */
export async function hasSuccessor(context: TaskContext, { role }: Seat, worker: Worker): Promise<boolean> {
  return successorsIn(vacancyIn(context, await lookAtPool(context), context.task, role), worker).length > 0;
}

export async function requireSuccessor(context: TaskContext, { role }: Seat, worker: Worker): Promise<void> {
  const pool = await lookAtPool(context);
  if (successorsIn(vacancyIn(context, pool, context.task, role), worker).length > 0) return;
  throw tooFew(
    context,
    pool,
    `No other worker with quota can take the ${role}'s seat and leave the task a judge`,
    [`wait for a spent quota: ${taskLine(context, "wait", context.task.name, "--for-reset")}`],
  );
}
