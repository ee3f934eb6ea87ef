import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { workerById } from "../../ledger/workers.ts";
import { head, oneLine } from "../../util/text.ts";
import type { Need } from "../driver/needs.ts";
import { DRIVER, type Role, type Seat, seatsOf, stagesOf, type Task } from "../driver/tables.ts";
import { type Decision, decisionsOf } from "../steering/decisions.ts";

export interface TaskEvent {
  at: number;
  /** One line. */
  text: string;
}

/** A seat that had its brief. A report that was sent back has further attempts, with the same path. */
export interface SeatRecord {
  role: Role;
  agent: string;
  worker_id: number;
  attempt_id: number;
  attempt_ids: number[];
  report: string;
  began: number;
  ended: number | null;
}

const TEXT_CHARACTERS = 200;
const DECIDED: Record<Decision["kind"], string> = {
  answer: "Answered",
  amendment: "Amended",
  relabel: "Relabelled",
  approval: "Approved",
};

function historyOf(ledger: Ledger, seat: Seat): { record: SeatRecord; events: TaskEvent[] }[] {
  const { role, report } = seat;
  const attempts = ledger.all<Attempt>("SELECT * FROM attempts WHERE report = ? ORDER BY id", report);
  const [first, last] = [attempts[0], attempts.at(-1)];
  if (!first || !last) return [];
  const agent = workerById(ledger, first.worker_id)?.name ?? "";
  const { id: attempt_id, worker_id, opened_at: began } = first;
  const record = {
    role,
    agent,
    worker_id,
    attempt_id,
    attempt_ids: attempts.map(({ id }) => id),
    report,
    began,
    ended: last.closed_at,
  };
  const events = [
    { at: began, text: `${agent} was briefed as ${role}${seat.cause ? `, because ${seat.cause}` : ""}` },
    ...(last.state === "completed" && last.closed_at
      ? [{ at: last.closed_at, text: `${agent} reported as ${role}` }]
      : []),
  ];
  return [{ record, events }];
}

/** What has happened to a task, oldest first. It reads only the ledger. */
export function timelineOf(
  ledger: Ledger,
  task: Task,
): { events: TaskEvent[]; decisions: Decision[]; seats: SeatRecord[] } {
  const seats = seatsOf(ledger.use(DRIVER), task).flatMap((seat) => historyOf(ledger, seat));
  const decisions = decisionsOf(ledger, task);
  const needs = ledger.all<Need>("SELECT * FROM driver_needs WHERE task_id = ?", task.id);
  const stages = stagesOf(ledger, task).flatMap(({ kind, sha, opened_at: at, findings, remarks }) => {
    const why =
      kind === "fix" && (findings?.replace(/^- |\n.*/gs, "") ?? (remarks && "remarks on the pull request"));
    const name = { build: "The build", verify: "Verification", fix: "A fix round", release: "The release" }[
      kind
    ];
    return at === null
      ? []
      : { at, text: `${name} began${sha ? ` at ${sha.slice(0, 7)}` : ""}${why ? `: ${why}` : ""}` };
  });
  const events = [
    { at: task.opened_at, text: "The task was taken on" },
    ...stages,
    ...seats.flatMap((each) => each.events),
    ...needs.map(({ raised_at: at, state, reason }) => ({ at, text: `It stopped at ${state}: ${reason}` })),
    ...decisions.map(({ at, kind, text }) => ({ at, text: `${DECIDED[kind]}: ${text}` })),
    ...(task.closed_at ? [{ at: task.closed_at, text: `It ended: ${task.outcome ?? task.state}` }] : []),
  ];
  return {
    events: events
      .map(({ at, text }) => ({ at, text: oneLine(head(oneLine(text), TEXT_CHARACTERS)) }))
      .sort((a, b) => a.at - b.at),
    decisions,
    seats: seats.map(({ record }) => record),
  };
}
