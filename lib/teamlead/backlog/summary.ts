import type { WorkerStatus } from "../../crew/mod.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { head, oneLine } from "../../util/text.ts";
import type { TaskContext } from "../driver/context.ts";
import { titleOf } from "../driver/issue.ts";
import { type Need, observedNeed, openNeed } from "../driver/needs.ts";
import { type Role, type Stage, stagesOf, type Task, unmergedDependencies } from "../driver/tables.ts";
import type { ReleaseStatus } from "../release/release.ts";
import { whyNoStarts } from "./holds.ts";

export interface SeatSummary {
  role: Role;
  /** Null while the seat is vacant. */
  agent: string | null;
  worker_id: number | null;
  pane_id: string | null;
  since: number;
  /** It waits for a spent quota to come back. */
  is_spent: number;
}

/** A task as the ledger alone tells it, so as the last command that drove it left it. */
export interface TaskSummary
  extends Pick<Task, "id" | "name" | "branch" | "base" | "lead" | "socket" | "opened_at" | "closed_at"> {
  title: string;
  repo: string;
  /** `awaits_lead`: it is in no run, and its lead has reports to read. `finished`: it ended well, without a merge. */
  state: "queued" | "working" | "parked" | "awaits_lead" | "stopped" | "merged" | "finished" | "abandoned";
  stage: Stage["kind"];
  /** One line. */
  detail: string;
  fixes: number;
  pr: string | null;
  /** Those that are held or vacant. */
  seats: SeatSummary[];
  need?: {
    id: number;
    state: string;
    reason: string;
    pane_id?: string;
    first?: string;
    next: string;
    /** The operator may say to merge without the review that it waits for. */
    waivable: boolean;
    since: number;
  };
}

const DETAIL_CHARACTERS = 160;
const SEATS = `SELECT driver_seats.role, name AS agent, worker_id, pane_id, coalesce(working_since, opened_at) AS since,
    iif(worker_id IS NULL, lack IS 'spent', resets_at IS NOT NULL AND working_since IS NULL) AS is_spent
  FROM driver_seats LEFT JOIN workers ON workers.id = worker_id
  WHERE task_id = ? AND driver_seats.state != 'done' ORDER BY driver_seats.id`;

function endOf(task: Task, release: ReleaseStatus | undefined): [TaskSummary["state"], string] {
  const kept: { what: string }[] = JSON.parse(task.kept ?? "[]");
  const left = kept.length > 0 ? `; kept ${kept.map(({ what }) => what).join(", ")}` : "";
  if (!task.merged_sha)
    return [task.state === "abandoned" ? "abandoned" : "finished", `${task.outcome ?? ""}${left}`];
  const commit = (release?.merged?.commit ?? task.merged_sha).slice(0, 7);
  // A merge of another commit than the gate passed says so in its reason.
  const doubt = release?.reason?.includes("not gated") ? ", by someone else and not gated" : "";
  return ["merged", `${task.pr_url ?? task.branch} as ${commit}${doubt}${left}`];
}

function progressOf(
  ledger: Ledger,
  task: Task,
  stage: Stage,
  seats: SeatSummary[],
  need: Need | undefined,
): [TaskSummary["state"], string] {
  const release: ReleaseStatus | undefined = stage.hold ? JSON.parse(stage.hold) : undefined;
  if (task.state !== "open" || (task.merged_sha && !need)) return endOf(task, release);
  if (task.stopped) return ["stopped", `in its ${stage.kind} stage`];
  if (need) return ["parked", `${need.state}: ${need.reason}`];
  const quota = seats.some(({ is_spent }) => is_spent) ? ", waiting out a spent quota" : "";
  const isUnbegun = stage.kind === "build" && seats.length > 0 && seats.every(({ agent }) => !agent);
  if (stage.opened_at === null || (isUnbegun && task.run_id)) {
    const awaits = unmergedDependencies(ledger, task).map(({ name }) => name);
    return [
      "queued",
      awaits.length > 0
        ? `after ${awaits.join(", ")}`
        : (whyNoStarts(ledger, task) ?? `for a worker${quota}`),
    ];
  }
  const isAtDecision =
    stage.kind === "release" ? /pr_open|branch_ready/.test(release?.state ?? "") : seats.length === 0;
  if (isAtDecision && !task.run_id) return ["awaits_lead", `its ${stage.kind} stage is done`];
  const holders = seats.map(({ role, agent }) => `${role} ${agent ?? "wanted"}`).join(", ");
  return [
    "working",
    [stage.kind, stage.kind === "release" ? release?.reason : holders + quota].filter(Boolean).join(": "),
  ];
}

function summaryWith(ledger: Ledger, task: Task, open: Need | undefined): TaskSummary {
  const { id, name, branch, lead, socket, opened_at, closed_at } = task;
  const stages = stagesOf(ledger, task);
  const stage = stages.at(-1) as Stage;
  const seats = ledger.all<SeatSummary>(SEATS, id);
  const [state, detail] = progressOf(ledger, task, stage, seats, open);
  const need = state === "parked" ? open : undefined;
  return {
    ...{
      id,
      name,
      title: titleOf(task.issue),
      repo: task.checkout,
      branch,
      base: task.base,
      lead,
      socket,
      opened_at,
      closed_at,
    },
    ...{
      state,
      stage: stage.kind,
      detail: oneLine(head(oneLine(detail), DETAIL_CHARACTERS)),
      seats,
      pr: task.pr_url,
    },
    fixes: stages.filter(({ kind }) => kind === "fix").length,
    need: need && {
      ...{ id: need.id, state: need.state, reason: need.reason, next: need.next, since: need.raised_at },
      ...{ pane_id: need.pane_id ?? undefined, first: need.first ?? undefined },
      waivable: Boolean(stage.hold && JSON.parse(stage.hold).waivable),
    },
  };
}

export const summaryOf = (ledger: Ledger, task: Task): TaskSummary =>
  summaryWith(ledger, task, openNeed(ledger, task));

/** The summary of a task that no command is driving. It uses `statuses`, since the stored need may be out of date. */
export const summaryNow = (context: TaskContext, statuses: WorkerStatus[]): TaskSummary =>
  summaryWith(context.crew.ledger, context.task, observedNeed(context, statuses));

/** The tasks that ended last, newest first. */
export function endedTasks(ledger: Ledger, limit: number): Task[] {
  return ledger.all("SELECT * FROM driver_tasks WHERE closed_at > 0 ORDER BY closed_at DESC LIMIT ?", limit);
}
