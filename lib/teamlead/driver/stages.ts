import { join } from "node:path";
import { commitOf } from "../../git/git.ts";
import type { Fields } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { findAuthorsInGit } from "../gate/authors.ts";
import { recordSensitive } from "../weakened/record.ts";
import { forgeOf, type TaskContext, taskLine, withSeating } from "./context.ts";
import { latestViews } from "./evidence.ts";
import { exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { seatJudges } from "./staffing.ts";
import { findingsOf, idOf, type SeatView, type TaskSnapshot } from "./state.ts";
import { type Role, type Seat, type Stage, seatsOf, stagesOf } from "./tables.ts";

export interface SeatPlan {
  role: Role;
  mode: string;
  worker: Worker;
}

const listed = (items: string[]): string | null => [...new Set(items)].join("\n") || null;

export function reserveWorker({ crew, task }: TaskContext, worker: Worker): void {
  crew.ledger.run("INSERT OR IGNORE INTO driver_members VALUES (?, ?)", worker.id, task.id);
}

export function addSeat(
  context: TaskContext,
  stage: Stage,
  { role, mode, worker }: SeatPlan,
  more: Fields<Seat>,
): void {
  const { crew, task } = context;
  const judges = role === "reviewer" || role === "tester";
  reserveWorker(context, worker);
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
export function openStage(
  context: TaskContext,
  fields: Fields<Stage>,
  places: SeatPlan[],
  given: Notes,
): void {
  const roles = places.map(({ role }) => role);
  const { ledger } = context.crew;
  ledger.transaction(() => {
    const stage = ledger.insert<Stage>("driver_stages", { task_id: context.task.id, ...fields });
    const notes = exchangeNotes(context, given, roles);
    for (const place of places) addSeat(context, stage, place, { note: noteFor(notes, place.role) });
  });
}

/** Whoever holds the developer's seat now. */
function developerOf(context: TaskContext): SeatView {
  return latestViews(context, "build", "fix").find(({ seat }) => seat.role === "developer") as SeatView;
}

/** Those that no fix round has been given yet. */
function freshAdvisories({ stage, seats }: TaskSnapshot): string | null {
  return stage.kind === "release" ? stage.advisories : listed(findingsOf(seats, "advisory"));
}

async function pushedCommit(context: TaskContext, snapshot: TaskSnapshot): Promise<string> {
  const { checkout, branch, read_only, name } = context.task;
  const forge = await forgeOf(context);
  const isLocal = read_only || forge.briefValues.REMOTE === "none";
  const tip = await (isLocal ? commitOf(checkout, `refs/heads/${branch}`) : forge.branchTip(branch));
  const reported = developerOf(context).report?.sha;
  if (reported && tip?.startsWith(reported)) return tip;
  const where = `${isLocal ? "" : "origin/"}${branch} ${tip ? `is at ${tip}` : "does not exist"}`;
  const message = `The developer reported ${reported}, but ${where}`;
  const note = `${message}. ${isLocal ? "Commit" : "Push"} the work, and report the branch's tip.`;
  throw new Fault("not_pushed", message, {
    next: taskLine(
      context,
      "next",
      name,
      "--id",
      idOf(snapshot),
      "--retry",
      "developer",
      "--note",
      note,
      "--wait",
    ),
  });
}

export async function openVerification(
  context: TaskContext,
  snapshot: TaskSnapshot,
  notes: Notes,
): Promise<void> {
  const stages = stagesOf(context.crew.ledger, context.task);
  const since = stages.slice(stages.findLastIndex(({ kind }) => kind === "verify") + 1);
  const findings = listed(since.flatMap((stage) => (stage.kind === "fix" && stage.findings) || []));
  const { crew, task } = context;
  const sha = await pushedCommit(context, snapshot);
  await Promise.all([
    recordSensitive(crew.ledger, task.checkout, task.base, sha),
    findAuthorsInGit(crew.ledger, task, sha),
  ]);
  await withSeating(context, async () => {
    const { reviewer, tester } = await seatJudges(context);
    const places: SeatPlan[] = [
      { role: "reviewer", mode: "B", worker: reviewer },
      { role: "tester", mode: "C", worker: tester },
    ];
    openStage(context, { kind: "verify", sha, findings }, places, notes);
  });
}

export function openFix(context: TaskContext, snapshot: TaskSnapshot, notes: Notes = NO_NOTES): void {
  const { stage, seats, release } = snapshot;
  const findings = release?.reason ? `- ${release.reason}` : listed(findingsOf(seats, "blocking"));
  const { worker, report } = developerOf(context);
  const sha = stage.kind === "verify" || stage.kind === "release" ? stage.sha : report?.sha;
  const fields = { kind: "fix", sha, findings, advisories: freshAdvisories(snapshot) } as const;
  openStage(context, fields, [{ role: "developer", mode: "fix", worker }], notes);
}

/** A release has no seats: the driver does it. */
export function openRelease(context: TaskContext, snapshot: TaskSnapshot, notes: Notes): void {
  const fields = { kind: "release", sha: snapshot.stage.sha, advisories: freshAdvisories(snapshot) } as const;
  if (notes.all) context.remarks.note = "A release briefs nobody, so --note was not used";
  openStage(context, fields, [], notes);
}
