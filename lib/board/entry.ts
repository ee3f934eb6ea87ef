import type { Limit } from "../agents/limit.ts";
import { excerpt } from "../agents/rows.ts";
import type { Activity, WorkerStatus } from "../crew/mod.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { queuedFor } from "../ledger/messages.ts";
import type { Worker, Workflow } from "../ledger/workers.ts";

export type State = Activity | "stalled" | "orphaned" | "ended" | "released" | "queued" | "merged";

export interface Report {
  path: string;
  modifiedAt: number;
  /** `read` and `unread` are `ready` in a workflow that keeps track of that. */
  state: "partial" | "ready" | "read" | "unread";
}

/** One row of the board. Any text in it may be a worker's. */
export interface Entry {
  /** Stays the same for as long as the row is on the board. */
  key: string;
  name: string;
  workflow: Workflow;
  /** Set for a team's worker, which is the only kind that the board's keys act on. */
  team?: { name: string; dir: string };
  kind: string;
  worker?: Worker;
  state: State;
  since?: number;
  task: string | null;
  branch: string | null;
  report?: Report;
  queued: number;
  /** Its request for attention, until that is acknowledged. */
  attention?: string;
  /** The percentage left of its tightest quota window. */
  headroom?: number;
  dialog?: string;
  limit?: Limit;
  screen?: string;
  /** What its workflow finds wrong with it. */
  notes: string[];
  /** Set for a row that is a gated task and no worker: its stage in a word, and what has happened so far. */
  gated?: { id: number; stage: string; story: string; pane: string | undefined };
  /** What the prompt for a text is called, where the board's source takes texts for a row outside a team. */
  prompt?: string;
}

const SCREEN_ROWS = 60;

function stateOf(worker: Worker, { activity, outcome }: Partial<WorkerStatus>): State {
  if (!activity || activity === "gone") return worker.stage ? "starting" : "gone";
  // Herdr can be stuck on working for minutes after the screen has come to rest.
  return outcome === "stalled" && activity === "working" ? "idle" : activity;
}

/**
 * When the worker entered its state. The ledger has when that was first seen; a finished report may show it was
 * earlier.
 */
function sinceOf(ledger: Ledger, worker: Worker, state: State, report: Report | undefined): number {
  if (state === "starting") return worker.created_at;
  const seenAt = worker.retired_at ?? worker.state_since ?? worker.created_at;
  if (state !== "idle" || !report || report.state === "partial") return seenAt;
  const isLastWord = report.modifiedAt > (latestDelivery(ledger, worker)?.at ?? 0);
  return isLastWord ? Math.min(seenAt, report.modifiedAt) : seenAt;
}

/** What the core knows of a worker, whatever its workflow. */
export function entryOf(ledger: Ledger, worker: Worker, status: Partial<WorkerStatus>): Entry {
  const { name, workflow, kind, task, role, branch } = worker;
  const { observed, report: file, dialog, limit, failure } = status;
  const view = observed?.view;
  const state = stateOf(worker, status);
  const report: Report | undefined = file && { ...file, state: file.whole ? "ready" : "partial" };
  return {
    key: `worker ${worker.id}`,
    name,
    workflow,
    kind,
    worker,
    state,
    since: sinceOf(ledger, worker, state, report),
    task: task ?? role,
    branch,
    report,
    queued: queuedFor(ledger, worker).length,
    dialog,
    limit,
    screen: view && excerpt(view.composer === null ? view.lines : view.transcript, SCREEN_ROWS),
    notes: failure ? [`Its turn failed: ${failure.message}`] : [],
  };
}

/** Keeps a working row's start time from one look to the next. The ledger's own restarts whenever a reply streams. */
export function keepingTimes(before: Entry[], after: Entry[]): Entry[] {
  return after.map((entry) => {
    const earlier = before.find(({ key, state }) => key === entry.key && state === entry.state);
    return entry.state === "working" && earlier ? { ...entry, since: earlier.since } : entry;
  });
}
