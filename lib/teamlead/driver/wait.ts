import type { Reply } from "../../cli/command.ts";
import { claimTask, type DriverContext, type TaskContext, taskLine } from "./context.ts";
import { openNeed } from "./needs.ts";
import { patienceOf } from "./next-step.ts";
import { replyWith } from "./render.ts";
import { drive } from "./scheduler.ts";
import { exitOf, isUnderWay, stateOf, type TaskSnapshot } from "./state.ts";
import type { Task } from "./tables.ts";

/** A task in a run passes the usual decisions by itself. */
function needsLead(snapshot: TaskSnapshot): boolean {
  const state = stateOf(snapshot);
  const { run_id, outcome } = snapshot.task;
  return run_id ? exitOf(state) === 3 || outcome !== null : !isUnderWay(state);
}

/** Drives until this task needs the lead, or the time is up. */
export async function awaitTask(
  context: TaskContext,
  timeoutMs: number,
  workingExit?: number,
): Promise<Reply> {
  const own = (all: TaskSnapshot[]): TaskSnapshot =>
    all.find(({ task }) => task === context.task) as TaskSnapshot;
  const snapshots = await drive(context, {
    named: [context],
    timeoutMs,
    until: (all) => needsLead(own(all)),
  });
  return replyWith(context, own(snapshots), workingExit);
}

/** Drives until any of these tasks needs the lead. An exception that it has been shown does not hide the others. */
export async function awaitAny(driver: DriverContext, tasks: Task[], timeoutMs: number): Promise<Reply> {
  const named = tasks.map((task) => claimTask({ ...driver, remarks: {} }, task));
  const rank = (snapshot: TaskSnapshot): number => {
    if (!needsLead(snapshot)) return 1;
    if (snapshot.task.state !== "open") return 3;
    return snapshot.task.stopped || openNeed(driver.crew.ledger, snapshot.task)?.shown ? 2 : 0;
  };
  const ranked = (all: TaskSnapshot[]): TaskSnapshot[] =>
    all.filter(({ task }) => tasks.includes(task)).sort((a, b) => rank(a) - rank(b));
  const until = (all: TaskSnapshot[]): boolean => rank(ranked(all)[0] as TaskSnapshot) !== 1;
  const [first, ...rest] = ranked(await drive(driver, { named, timeoutMs, until })) as [TaskSnapshot];
  const context = named.find(({ task }) => task === first.task) as TaskContext;
  context.remarks.others = Object.fromEntries(
    rest.map((each: TaskSnapshot) => [each.task.name, stateOf(each)]),
  );
  const reply = replyWith(context, first);
  return rank(first) === 1
    ? { ...reply, json: { ...(reply.json as object), next: taskLine(driver, "wait", ...patienceOf(driver)) } }
    : reply;
}
