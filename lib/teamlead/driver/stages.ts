import { join } from "node:path";
import { commitOf } from "../../git/git.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { findAuthorsInGit } from "../gate/authors.ts";
import { lookAtPool } from "../pool/pool.ts";
import { requireTeam } from "../pool/staffing.ts";
import { recordSensitive } from "../weakened/record.ts";
import { forgeOf, type TaskContext, taskLine } from "./context.ts";
import { latestViews } from "./evidence.ts";
import { exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { developerIn, findingsOf, idOf, type SeatView, stateOf, type TaskSnapshot } from "./state.ts";
import { closeSeats, type Role, type Seat, type Stage, seatsOf, stagesOf } from "./tables.ts";

export type SeatPlan = Fields<Seat> & { role: Role; mode: string };

export const JUDGES: SeatPlan[] = [
  { role: "reviewer", mode: "B" },
  { role: "tester", mode: "C" },
];

const AMENDED =
  "- The task has been amended, and the branch does not follow that yet. See the last of the decisions on this task.";

const listed = (items: string[]): string | null => [...new Set(items)].join("\n") || null;

/** The seat is vacant unless the plan says otherwise. */
export function addSeat({ crew, task }: TaskContext, stage: Stage, plan: SeatPlan): Seat {
  const { role } = plan;
  const suffix = stage.kind === "verify" ? stage.sha?.slice(0, 7) : "plan";
  return crew.ledger.insert<Seat>("driver_seats", {
    task_id: task.id,
    stage_id: stage.id,
    state: "vacant",
    worktree: role === "developer" ? task.worktree : `${task.worktree}-${role}-${suffix}`,
    report: join(task.folder, `${seatsOf(crew.ledger, task).length + 1}-${role}.md`),
    opened_at: Date.now(),
    ...plan,
  });
}

/** A stage and its seats are stored together, before anything is made or typed for them. */
export function openStage(
  context: TaskContext,
  fields: Fields<Stage>,
  plans: SeatPlan[],
  given: Notes,
): void {
  const { ledger } = context.crew;
  const roles = plans.map(({ role }) => role);
  ledger.transaction(() => {
    closeSeats(ledger, context.task);
    const stage = ledger.insert<Stage>("driver_stages", {
      task_id: context.task.id,
      opened_at: Date.now(),
      ...fields,
    });
    const notes = exchangeNotes(context, given, roles);
    for (const plan of plans) addSeat(context, stage, { ...plan, note: noteFor(notes, plan.role) });
  });
}

/** The developer's latest seat. A branch that came from outside may have had none. */
function developerOf(context: TaskContext): SeatView | undefined {
  return developerIn({ seats: latestViews(context, "build", "fix") });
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
  const developer = developerOf(context);
  const reported = developer ? developer.report?.sha : tip;
  if (reported && tip?.startsWith(reported)) return tip;
  const where = `${isLocal ? "" : "origin/"}${branch} ${tip ? `is at ${tip}` : "does not exist"}`;
  if (!developer) throw new Fault("unknown_ref", where, { next: taskLine(context, "abandon", name) });
  const message = `The developer reported ${reported}, but ${where}`;
  const note = `${message}. ${isLocal ? "Commit" : "Push"} the work, and report the branch's tip.`;
  const retry = ["--id", idOf(snapshot), "--retry", "developer", "--note", note, "--wait"];
  throw new Fault("not_pushed", message, {
    next: taskLine(context, "next", name, ...retry),
    details: { note },
  });
}

/** A release has no seats: the driver does it. */
function openRelease(context: TaskContext, fields: Fields<Stage>, notes: Notes): void {
  if (notes.all) context.remarks.note = "A release briefs nobody, so --note was not used";
  openStage(context, { kind: "release", ...fields }, [], notes);
}

async function openVerification(context: TaskContext, snapshot: TaskSnapshot, notes: Notes): Promise<void> {
  const stages = stagesOf(context.crew.ledger, context.task);
  const since = stages.slice(stages.findLastIndex(({ kind }) => kind === "verify") + 1);
  const findings = listed(since.flatMap((stage) => (stage.kind === "fix" && stage.findings) || []));
  const sha = await pushedCommit(context, snapshot);
  const { stage } = snapshot;
  // The developer has answered remarks on the pull request, and the commit that the judges passed still stands.
  const isUnchanged = stage.remarks && !findings && sha === stage.sha;
  if (isUnchanged) return openRelease(context, { sha, advisories: stage.advisories }, notes);
  const { crew, task } = context;
  await Promise.all([
    recordSensitive(crew.ledger, task.checkout, task.base, sha),
    findAuthorsInGit(crew.ledger, task, sha),
  ]);
  // A run skips this test, since it restores lost workers or parks the task.
  if (!task.run_id) requireTeam(context, await lookAtPool(context), task, Boolean(task.folds), false);
  openStage(context, { kind: "verify", sha, findings }, JUDGES, notes);
}

export function openFix(context: TaskContext, snapshot: TaskSnapshot, notes: Notes = NO_NOTES): void {
  const { task, stage, seats, release, amendments } = snapshot;
  const { ledger } = context.crew;
  const isAmended = amendments.length > 0;
  const mustMend =
    release && !release.remarks && (release.state === "repair" || release.state === "gate_shut");
  const findings = listed([
    ...(mustMend ? [`- ${release.reason}`] : findingsOf(seats, "blocking")),
    ...(isAmended ? [AMENDED] : []),
  ]);
  const { worker, report } = developerOf(context) ?? {};
  const sha = stage.kind === "verify" || stage.kind === "release" ? stage.sha : report?.sha;
  const remarks = release?.remarks && JSON.stringify(release.remarks);
  ledger.transaction(() => {
    // An amendment is not the team's failure, so it uses up no fix round.
    if (isAmended) ledger.update("driver_tasks", task, { free_fixes: task.free_fixes + 1 });
    const fields = { kind: "fix", sha, findings, remarks, advisories: freshAdvisories(snapshot) } as const;
    openStage(context, fields, [{ role: "developer", mode: "fix", prefers: worker?.id }], notes);
  });
}

/** Goes on from the reports, as `task next` does and a run does by itself. Gives false where nothing follows. */
export async function openNextStage(
  context: TaskContext,
  snapshot: TaskSnapshot,
  notes: Notes,
): Promise<boolean> {
  const { task, stage, release } = snapshot;
  const state = stateOf(snapshot);
  const isDevelopers = state === "gate_shut" && release?.isDevelopers && developerOf(context);
  if (state === "findings" || state === "repair" || isDevelopers) openFix(context, snapshot, notes);
  else if (state === "built" || state === "gate_shut") await openVerification(context, snapshot, notes);
  else if (state === "verified" && !task.read_only)
    openRelease(context, { sha: stage.sha, advisories: freshAdvisories(snapshot) }, notes);
  else return false;
  return true;
}
