import type { Limit } from "../agents/limit.ts";
import { excerpt } from "../agents/rows.ts";
import { inspectReport, type ReportFile } from "../briefs/report-file.ts";
import type { Observation, Outcome } from "../crew/mod.ts";
import type { Attempt } from "../ledger/attempts.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { queuedFor } from "../ledger/messages.ts";
import type { Worker, Workflow } from "../ledger/workers.ts";

export type State =
  | "starting"
  | "working"
  | "idle"
  | "unknown"
  | "blocked"
  | "stalled"
  | "out_of_quota"
  | "gone"
  | "failed"
  | "orphaned"
  | "ended"
  | "released";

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
}

/** What a look has shown of a worker. */
export interface Seen {
  attempt?: Attempt;
  observed?: Observation;
  outcome?: Outcome;
}

const SCREEN_ROWS = 60;

function stateOf(worker: Worker, { observed, outcome }: Seen): State {
  if (!observed) return worker.stage ? "starting" : "gone";
  if (observed.status === "blocked") return "blocked";
  if (observed.shell) return "starting";
  if (observed.view.limit && !observed.view.working) return "out_of_quota";
  if (observed.view.background) return "working";
  // Herdr can be stuck on working for minutes after the screen has come to rest.
  return observed.status === "done" || outcome === "stalled" ? "idle" : observed.status;
}

function reportFile(attempt: Attempt | undefined): ReportFile | undefined {
  if (!attempt?.report || attempt.held) return undefined;
  return inspectReport(attempt.report, attempt.seal ?? "", attempt.report_after);
}

function reportOf(attempt: Attempt | undefined): Report | undefined {
  const file = reportFile(attempt);
  if (!file || !attempt?.report) return undefined;
  const isWhole = (attempt.seal && file.sealed) || attempt.state === "completed";
  return { path: attempt.report, modifiedAt: file.modifiedAt, state: isWhole ? "ready" : "partial" };
}

/** The ledger has the time of the first look that saw the state. A whole report can date a rest further back. */
function sinceOf(ledger: Ledger, worker: Worker, state: State, report: Report | undefined): number {
  if (state === "starting") return worker.created_at;
  const seenAt = worker.retired_at ?? worker.state_since ?? worker.created_at;
  if (state !== "idle" || !report || report.state === "partial") return seenAt;
  const isLastWord = report.modifiedAt > (latestDelivery(ledger, worker)?.at ?? 0);
  return isLastWord ? Math.min(seenAt, report.modifiedAt) : seenAt;
}

/** What the core knows of a worker, whatever its workflow. */
export function entryOf(ledger: Ledger, worker: Worker, seen: Seen): Entry {
  const { name, workflow, kind, task, role, branch } = worker;
  const view = seen.observed?.view;
  const state = stateOf(worker, seen);
  const report = reportOf(seen.attempt);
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
    dialog: view && state === "blocked" ? (view.dialog ?? excerpt(view.lines)) : undefined,
    limit: (state === "out_of_quota" && view?.limit) || undefined,
    screen: view && excerpt(view.composer === null ? view.lines : view.transcript, SCREEN_ROWS),
    notes: [],
  };
}

/** The ledger's time starts again whenever a reply streams, so a row keeps its own while its state holds. */
export function keepingTimes(before: Entry[], after: Entry[]): Entry[] {
  return after.map((entry) => {
    const earlier = before.find(({ key, state }) => key === entry.key && state === entry.state);
    return entry.state === "working" && earlier ? { ...entry, since: earlier.since } : entry;
  });
}
