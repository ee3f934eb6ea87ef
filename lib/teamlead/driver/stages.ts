import { join } from "node:path";
import { Fault } from "../../cli/fault.ts";
import { commitOf } from "../../git/git.ts";
import { fetchOrigin } from "../../git/origin.ts";
import type { Fields } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { latestViews } from "./evidence.ts";
import { type Job, taskLine, withSeating } from "./job.ts";
import { exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { seatJudges } from "./staffing.ts";
import { findingsOf, idOf, type Position, type SeatView } from "./state.ts";
import { type Role, type Seat, type Stage, seatsOf, stagesOf } from "./tables.ts";

export interface Place {
  role: Role;
  mode: string;
  worker: Worker;
}

const listed = (items: string[]): string | null => [...new Set(items)].join("\n") || null;

export function reserveWorker({ crew, task }: Job, worker: Worker): void {
  crew.ledger.run("INSERT OR IGNORE INTO driver_members VALUES (?, ?)", worker.id, task.id);
}

export function addSeat(job: Job, stage: Stage, { role, mode, worker }: Place, more: Fields<Seat>): void {
  const { crew, task } = job;
  const judges = role === "reviewer" || role === "tester";
  reserveWorker(job, worker);
  crew.ledger.insert<Seat>("driver_seats", {
    task_id: task.id,
    stage_id: stage.id,
    role,
    mode,
    worker_id: worker.id,
    worktree: judges ? `${task.worktree}-${role}-${stage.sha?.slice(0, 7)}` : task.worktree,
    report: join(task.folder, `${seatsOf(crew.ledger, task).length + 1}-${role}.md`),
    ...more,
  });
}

/** A stage and its seats are stored together, before anything is made or typed for them. */
export function openStage(job: Job, fields: Fields<Stage>, places: Place[], given: Notes): void {
  const roles = places.map(({ role }) => role);
  const { ledger } = job.crew;
  ledger.transaction(() => {
    const stage = ledger.insert<Stage>("driver_stages", { task_id: job.task.id, ...fields });
    const notes = exchangeNotes(job, given, roles);
    for (const place of places) addSeat(job, stage, place, { note: noteFor(notes, place.role) });
  });
}

/** Whoever holds the developer's seat now. */
function developerOf(job: Job): SeatView {
  return latestViews(job, "build", "fix").find(({ seat }) => seat.role === "developer") as SeatView;
}

/** Those that no fix round has been given yet. */
function freshAdvisories({ stage, seats }: Position): string | null {
  return stage.kind === "release" ? stage.advisories : listed(findingsOf(seats, "advisory"));
}

async function pushedCommit(job: Job, position: Position): Promise<string> {
  const { checkout, branch, read_only, name } = job.task;
  if (!read_only) await fetchOrigin(checkout);
  const tip = await commitOf(checkout, read_only ? `refs/heads/${branch}` : `refs/remotes/origin/${branch}`);
  const reported = developerOf(job).report?.sha;
  if (reported && tip?.startsWith(reported)) return tip;
  const where = `${read_only ? "" : "origin/"}${branch} ${tip ? `is at ${tip}` : "does not exist"}`;
  const message = `The developer reported ${reported}, but ${where}`;
  const note = `${message}. ${read_only ? "Commit" : "Push"} the work, and report the branch's tip.`;
  throw new Fault("not_pushed", message, {
    next: taskLine(
      job,
      "next",
      name,
      "--id",
      idOf(position),
      "--retry",
      "developer",
      "--note",
      note,
      "--wait",
    ),
  });
}

export async function openVerification(job: Job, position: Position, notes: Notes): Promise<void> {
  const stages = stagesOf(job.crew.ledger, job.task);
  const since = stages.slice(stages.findLastIndex(({ kind }) => kind === "verify") + 1);
  const findings = listed(since.flatMap((stage) => (stage.kind === "fix" && stage.findings) || []));
  await withSeating(job, async () => {
    const [sha, { reviewer, tester }] = await Promise.all([pushedCommit(job, position), seatJudges(job)]);
    const places: Place[] = [
      { role: "reviewer", mode: "B", worker: reviewer },
      { role: "tester", mode: "C", worker: tester },
    ];
    openStage(job, { kind: "verify", sha, findings }, places, notes);
  });
}

export function openFix(job: Job, position: Position, notes: Notes = NO_NOTES): void {
  const { stage, seats, hold } = position;
  const findings = hold?.reason ? `- ${hold.reason}` : listed(findingsOf(seats, "blocking"));
  const { worker, report } = developerOf(job);
  const sha = stage.kind === "verify" || stage.kind === "release" ? stage.sha : report?.sha;
  const fields = { kind: "fix", sha, findings, advisories: freshAdvisories(position) } as const;
  openStage(job, fields, [{ role: "developer", mode: "fix", worker }], notes);
}

export function openRelease(job: Job, position: Position, notes: Notes): void {
  const { worker } = developerOf(job);
  const modes = job.task.pr_number ? ["merge"] : ["open", "merge"];
  const fields = { kind: "release", sha: position.stage.sha, advisories: freshAdvisories(position) } as const;
  openStage(
    job,
    fields,
    modes.map((mode) => ({ role: "release", mode, worker })),
    notes,
  );
}
