import { Fault } from "../../util/fault.ts";
import { summaryOf, type TaskSummary } from "../backlog/summary.ts";
import { approveTask } from "../driver/approval.ts";
import {
  type DriverFlags,
  onBehalfOf,
  refuseWorkersPane,
  type TaskContext,
  taskLine,
  withTask,
} from "../driver/context.ts";
import { lookNow, snapshotOf } from "../driver/evidence.ts";
import { NO_NOTES } from "../driver/notes.ts";
import { withReleaseStatus } from "../driver/release.ts";
import { replaceSeats, reseat, stopAndSave } from "../driver/retry.ts";
import { drive } from "../driver/scheduler.ts";
import { openFix } from "../driver/stages.ts";
import { countedFixes, isTrouble, type SeatedView, stateOf, type TaskSnapshot } from "../driver/state.ts";
import type { Task } from "../driver/tables.ts";
import { storeDecision } from "./decisions.ts";

async function currentSnapshot(context: TaskContext): Promise<TaskSnapshot> {
  const { task } = context;
  const snapshot = await withReleaseStatus(context, snapshotOf(context, await lookNow(context)));
  if (task.state === "open" && !task.merged_sha) return snapshot;
  throw new Fault(
    "task_over",
    `The task ${task.name} is ${task.merged_sha ? "merged" : task.state}, so nothing was changed`,
    {
      next: `Make the change a task of its own: ${taskLine(context, "run", "--help")}`,
    },
  );
}

/** Stores an amendment; the caller holds the task. The next step opens a fix round, unless `now` opens it here. */
async function storeAmendment(
  context: TaskContext,
  { seats }: TaskSnapshot,
  text: string,
  now: boolean,
): Promise<void> {
  storeDecision(context.crew.ledger, context.task, { kind: "amendment", text });
  const snapshot = snapshotOf(context);
  const working = seats.filter((view): view is SeatedView => view.inFlight && view.state !== "gone");
  if (!now || snapshot.amendments.length === 0 || working.length === 0) return;
  if (snapshot.stage.kind === "verify") {
    await Promise.all(working.map((view) => stopAndSave(context, view)));
    openFix(context, snapshot);
  } else {
    await replaceSeats(
      context,
      snapshot,
      working.map((view) => ({ view, cause: "the task was amended", interrupts: true })),
    );
  }
}

/** Changes what an open task asks for. With `now`, its workers are interrupted first. */
export async function amend(context: TaskContext, text: string, now: boolean): Promise<void> {
  await withTask(context, async () => storeAmendment(context, await currentSnapshot(context), text, now));
}

export interface Answer {
  /** It answers the task's question or, with none, amends the task. It never approves anything. */
  text?: string;
  approve?: boolean;
  now?: boolean;
}

type Did = "answered" | "amended" | "approved" | "retried";

async function act(context: TaskContext, { text, approve, now = false }: Answer): Promise<Did> {
  const snapshot = await currentSnapshot(context);
  const { task, seats } = snapshot;
  const rolesThat = (test: (state: string) => boolean): SeatedView["seat"]["role"][] =>
    seats.flatMap(({ seat, state, worker }) => (worker && test(state) ? seat.role : []));
  if (approve) await approveTask(context, snapshot);
  const askers = rolesThat((state) => state === "question");
  if (text && askers.length > 0) {
    await reseat(context, snapshot, { retry: askers, handOn: [], notes: { ...NO_NOTES, all: text } });
    return "answered";
  }
  if (text) await storeAmendment(context, snapshot, text, now);
  if (text || approve) return text ? "amended" : "approved";
  if (stateOf(snapshot) === "fix_limit")
    context.crew.ledger.update("driver_tasks", task, { max_fixes: countedFixes(snapshot) + 1 });
  else await reseat(context, snapshot, { retry: rolesThat(isTrouble), handOn: [], notes: NO_NOTES });
  return "retried";
}

/**
 * A person's word on a task, from any pane but a worker's. The task stays its lead's, and the brief that follows
 * goes out at once if a worker is free. With neither text nor approval, a parked task is given another try.
 */
export async function answerTask(
  flags: DriverFlags,
  task: Task,
  answer: Answer,
): Promise<{ did: Did; task: TaskSummary }> {
  const context = { ...onBehalfOf(task, flags), task };
  await refuseWorkersPane(context);
  const did = await withTask(context, () => act(context, answer));
  await drive(context, { named: [context], timeoutMs: 0, until: () => false });
  return { did, task: summaryOf(context.crew.ledger, task) };
}
