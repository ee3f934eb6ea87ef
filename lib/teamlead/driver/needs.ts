import { asOnlooker, dialogPrint, notify } from "../../crew/mod.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { caught } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { digest, head } from "../../util/text.ts";
import { protectedPaths } from "../weakened/record.ts";
import { type DriverFlags, onBehalfOf, type TaskContext, withTask } from "./context.ts";
import { lookNow, snapshotOf } from "./evidence.ts";
import { nextStep } from "./next-step.ts";
import { exitOf, findingsOf, idOf, isTrouble, stateOf, type TaskSnapshot, troubled } from "./state.ts";
import type { Task } from "./tables.ts";

/** An exception that a task waits at. It is stored so that it can be listed without Herdr, and told only once. */
export interface Need {
  id: number;
  task_id: number;
  /** The same for as long as it is the same need. */
  key: string;
  state: string;
  /** The question, the dialog, or what went wrong. */
  reason: string;
  pane_id: string | null;
  first: string | null;
  next: string;
  raised_at: number;
  met_at: number | null;
  /** A result has shown it to the lead. */
  shown: number;
}

const REASON_CHARACTERS = 2000;

function latestNeed(ledger: Ledger, task: Task): Need | undefined {
  return ledger.get("SELECT * FROM driver_needs WHERE task_id = ? ORDER BY id DESC LIMIT 1", task.id);
}

export function openNeed(ledger: Ledger, task: Task): Need | undefined {
  const need = latestNeed(ledger, task);
  return need?.met_at === null ? need : undefined;
}

/** Why the task is not moving, where the state alone does not say. */
export function reasonOf(snapshot: TaskSnapshot): string | undefined {
  const { task, awaits, fault, release, sensitive, seats, fixes } = snapshot;
  switch (stateOf(snapshot)) {
    case "error":
      return redact(fault?.message ?? "");
    case "queued":
      return awaits.length > 0 ? `It waits for ${awaits.map(({ name }) => name).join(", ")}` : undefined;
    case "dependency_unmet": {
      const ended = awaits.filter(({ state }) => state !== "open").map(({ name }) => name);
      return `It depends on ${ended.join(", ")}, which ended without a merge`;
    }
    case "needs_approval":
      return task.unapproved
        ? `The issue is by ${task.unapproved}, who has no write access`
        : sensitive && `It changes protected paths: ${protectedPaths(sensitive)}`;
    case "fix_limit":
      return `${fixes} fix rounds have not settled it:\n${release?.reason ?? findingsOf(seats, "blocking").join("\n")}`;
    default:
      return release?.reason;
  }
}

/** Brings the stored need in line with the snapshot, and announces a new one. The caller holds the task. */
export async function recordNeed(context: TaskContext, snapshot: TaskSnapshot): Promise<void> {
  const { crew, task } = context;
  const { ledger } = crew;
  const state = stateOf(snapshot);
  const view = troubled(snapshot)?.state === state ? troubled(snapshot) : undefined;
  const cause =
    (view?.dialog && dialogPrint(view.dialog)) ??
    view?.fault?.code ??
    snapshot.fault?.code ??
    (task.unapproved && task.issue);
  const key = digest(state, String(view?.seat.id ?? idOf(snapshot)), cause || "");
  const isNeed = exitOf(state) === 3 && state !== "stopped";
  const last = latestNeed(ledger, task);
  // Other needs can pass out of sight while they are tried again. A dialog that comes back is a new one.
  const isSame = isNeed && last?.key === key && (last.met_at === null || state !== "blocked");
  if (last && !isSame) ledger.update("driver_needs", last, { met_at: last.met_at ?? Date.now() });
  if (!isNeed) return;
  const said = view && (view.dialog ?? view.fault?.message ?? view.reason ?? view.report?.blocked);
  const reason = head(redact(said ?? reasonOf(snapshot) ?? state), REASON_CHARACTERS);
  const { first = null, next } = nextStep(context, snapshot);
  const fields = { reason, first, next, met_at: null, pane_id: view?.worker?.pane_id ?? null };
  if (last && isSame) return ledger.update("driver_needs", last, fields);
  ledger.insert<Need>("driver_needs", { ...fields, task_id: task.id, key, state, raised_at: Date.now() });
  await notify(crew, {
    title: `${task.name}: ${state.replaceAll("_", " ")}`,
    body: reason,
  });
}

/** Looks at these tasks' workers and announces the needs that are new. It types nothing, and takes no step. */
export async function refreshNeeds(flags: DriverFlags, tasks: Task[]): Promise<void> {
  const refresh = async (context: TaskContext): Promise<void> => {
    const live = await lookNow({ ...context, crew: asOnlooker(context.crew) });
    await withTask(context, async () => {
      const snapshot = snapshotOf(context, live);
      const state = stateOf(snapshot);
      const need = openNeed(context.crew.ledger, context.task);
      // A run has remedies for the other troubles, and a step is what finds out whether another need has passed.
      const isTelling = state === "blocked" || state === "question" || need?.state === "blocked";
      if (context.task.state === "open" && (isTelling || (!context.task.run_id && isTrouble(state))))
        await recordNeed(context, snapshot);
    });
  };
  await Promise.all(tasks.map((task) => caught(() => refresh({ ...onBehalfOf(task, flags), task }))));
}
