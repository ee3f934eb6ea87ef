import { dialogGist } from "../../agents/dialog.ts";
import { asOnlooker, dialogPrint, notify, type WorkerStatus } from "../../crew/mod.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { caught } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { digest, head } from "../../util/text.ts";
import { protectedPaths } from "../weakened/record.ts";
import { type DriverFlags, onBehalfOf, type TaskContext, withTask } from "./context.ts";
import { snapshotOf } from "./evidence.ts";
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

const WORDS: Record<string, string> = {
  question: "has a question",
  blocked: "waits at a dialog",
  needs_approval: "needs your approval",
  fix_limit: "has used up its fix rounds",
  too_few_workers: "has too few workers",
  out_of_quota: "is out of quota",
  failed: "had a turn fail",
  gone: "has lost its worker",
  undelivered: "could not brief its worker",
  stalled: "has stalled",
  timed_out: "has taken too long",
  bad_report: "got a report that cannot be used",
  gate_shut: "did not pass the gate",
  review_required: "waits for a review",
  merge_refused: "had its merge refused",
  no_evidence: "has no checks to pass",
  base_red: "found its base failing",
  merged_red: "was merged, and its base now fails",
  dependency_unmet: "lacks a dependency",
  error: "met an error",
};

/** What a person is told of a task in this state, after its name. */
export const needWords = (state: string): string => WORDS[state] ?? state;

/** The need that a snapshot shows, if it shows one. */
function needIn(
  context: TaskContext,
  snapshot: TaskSnapshot,
): Pick<Need, "key" | "state" | "reason" | "pane_id" | "first" | "next"> | undefined {
  const { task } = context;
  const state = stateOf(snapshot);
  if (exitOf(state) !== 3 || state === "stopped") return undefined;
  const view = troubled(snapshot)?.state === state ? troubled(snapshot) : undefined;
  const cause =
    (view?.dialog && dialogPrint(view.dialog)) ??
    view?.fault?.code ??
    snapshot.fault?.code ??
    (task.unapproved && task.issue);
  const key = digest(state, String(view?.seat.id ?? idOf(snapshot)), cause || "");
  const said = view && (view.dialog ?? view.fault?.message ?? view.reason ?? view.report?.blocked);
  const reason = head(redact(said ?? reasonOf(snapshot) ?? state), REASON_CHARACTERS);
  const { first = null, next } = nextStep(context, snapshot);
  return { key, state, reason, first, next, pane_id: view?.worker?.pane_id ?? null };
}

/** Brings the stored need in line with the snapshot, and announces a new one. The caller holds the task. */
export async function recordNeed(context: TaskContext, snapshot: TaskSnapshot): Promise<void> {
  const { crew, task } = context;
  const { ledger } = crew;
  const need = needIn(context, snapshot);
  const last = latestNeed(ledger, task);
  // A need can vanish during a retry and still be the same need. A dialog that comes back counts as a new one.
  const isSame = need && last?.key === need.key && (last.met_at === null || need.state !== "blocked");
  if (last && !isSame) ledger.update("driver_needs", last, { met_at: last.met_at ?? Date.now() });
  if (!need) return;
  if (last && isSame) return ledger.update("driver_needs", last, { ...need, met_at: null });
  ledger.insert<Need>("driver_needs", { ...need, task_id: task.id, raised_at: Date.now() });
  await notify(crew, {
    title: `${task.name} ${needWords(need.state)}`,
    body: need.state === "blocked" ? dialogGist(need.reason) : need.reason,
  });
}

/** Whether a look at the workers is enough to update this task's need. Otherwise only a step can tell. */
function isDecidedByLook({ crew, task }: TaskContext, snapshot: TaskSnapshot): boolean {
  const state = stateOf(snapshot);
  if (task.state !== "open") return false;
  if (state === "blocked" || state === "question" || (!task.run_id && isTrouble(state))) return true;
  return openNeed(crew.ledger, task)?.state === "blocked";
}

/** The need of a task that no command is driving, by a look at its workers. It stores nothing. */
export function observedNeed(driven: TaskContext, statuses: WorkerStatus[]): Need | undefined {
  const context = { ...driven, crew: asOnlooker(driven.crew) };
  const snapshot = snapshotOf(context, { statuses, faults: new Map() });
  const stored = openNeed(context.crew.ledger, context.task);
  if (!isDecidedByLook(context, snapshot)) return stored;
  const need = needIn(context, snapshot);
  if (!need || need.key === stored?.key) return need && stored;
  return { ...need, id: 0, task_id: context.task.id, raised_at: Date.now(), met_at: null, shown: 0 };
}

/** Announces the needs that a look at these tasks' workers shows to be new. It types nothing, and takes no step. */
export async function refreshNeeds(
  flags: DriverFlags,
  tasks: Task[],
  statuses: WorkerStatus[],
): Promise<void> {
  const refresh = (context: TaskContext): Promise<void> =>
    withTask(context, async () => {
      const snapshot = snapshotOf(context, { statuses, faults: new Map() });
      if (isDecidedByLook(context, snapshot)) await recordNeed(context, snapshot);
    });
  await Promise.all(tasks.map((task) => caught(() => refresh({ ...onBehalfOf(task, flags), task }))));
}
