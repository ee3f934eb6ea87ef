import { existsSync } from "node:fs";
import { Fault } from "../../cli/fault.ts";
import { head } from "../../cli/text.ts";
import { recordLimit } from "../../crew/measure.ts";
import { stopWorker } from "../../crew/stop.ts";
import { git } from "../../git/git.ts";
import { saveWork } from "../../git/unfinished.ts";
import { closeAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { quotasOf } from "../../quota/quota.ts";
import { type Job, taskLine, withSeating } from "./job.ts";
import { successorFor } from "./staffing.ts";
import { addSeat, type Notes } from "./stages.ts";
import { isTrouble, type Position, type SeatView } from "./state.ts";
import type { Role, Seat } from "./tables.ts";

export interface Reseating {
  retry: Role[];
  handOn: Role[];
  notes: Notes;
}

const LISTING_CHARACTERS = 3000;
/** A CLI that continues by itself does so within this long of the reset. */
const RESET_GRACE_MS = 60_000;

function seatFor(job: Job, { seats }: Position, role: Role): SeatView {
  const held = seats.filter(({ seat }) => seat.role === role);
  const view = held.find(({ state }) => state !== "reported") ?? held.at(-1);
  const canBeBriefed =
    view && view.state !== "blocked" && (isTrouble(view.state) || view.report || view.isResting);
  if (canBeBriefed) return view;
  const message = view ? `The ${role}, ${view.worker.name}, is ${view.state}` : `This stage has no ${role}`;
  throw new Fault("seat_not_idle", `${message}, so nobody was briefed again`, {
    next: taskLine(job, "wait", job.task.name),
  });
}

/** What a developer with an empty context will find in its worktree. */
async function workSoFar(
  { task }: Job,
  { seat, worker }: SeatView,
  saved?: string,
): Promise<string | undefined> {
  if (seat.role !== "developer" || !existsSync(seat.worktree)) return undefined;
  const [commits, edits] = await Promise.all([
    git(seat.worktree, ["log", "--oneline", `${task.base}..HEAD`, "--"]),
    git(seat.worktree, ["--no-optional-locks", "status", "--short"]),
  ]);
  if (!commits && !edits) return undefined;
  const listing = (title: string, text: string): string =>
    `${title}\n\n${head(text || "None", LISTING_CHARACTERS).replace(/^/gm, "    ")}`;
  return [
    `The worktree is as ${worker.name} left it.`,
    listing("Commits on the branch:", commits),
    listing("Edits that are not committed:", edits),
    ...(saved ? [`A copy of those edits is at \`${saved}\`.`] : []),
  ].join("\n\n");
}

/** The next reader has an empty context, so it gets the question along with the answer. */
function noteAfter({ seat, state, report, reason }: SeatView, answer: string | undefined): string | null {
  const parts = [
    seat.note,
    state === "question" &&
      `An earlier try at this brief stopped, and reported:\n\n${report?.blocked?.replace(/^/gm, "> ")}`,
    state === "bad_report" && `An earlier report, \`${seat.report}\`, could not be accepted: ${reason}.`,
    answer,
  ];
  return parts.filter(Boolean).join("\n\n") || null;
}

function replaceSeat(
  job: Job,
  { stage }: Position,
  view: SeatView,
  worker: Worker,
  handover?: string,
  answer?: string,
): void {
  const { ledger } = job.crew;
  const { seat, attempt } = view;
  ledger.transaction(() => {
    closeAttempt(ledger, attempt, "replaced");
    addSeat(job, stage, { ...seat, worker }, { replaces: seat.id, note: noteAfter(view, answer), handover });
  });
}

async function handOn(
  job: Job,
  position: Position,
  view: SeatView,
  answer: string | undefined,
): Promise<void> {
  const { crew, task } = job;
  const { seat, worker, attempt } = view;
  const seated = position.seats.filter(({ state }) => state !== "reported").map((each) => each.worker.id);
  const successor = await successorFor(job, seat, seated);
  if (attempt?.state === "open" && view.state !== "gone") await stopWorker(crew, worker);
  const hasEdits = seat.role === "developer" && existsSync(seat.worktree);
  const saved = hasEdits ? await saveWork(seat.worktree, `refs/drover/${task.name}/${seat.id}`) : undefined;
  const handover = await workSoFar(job, view, saved?.ref);
  // Seats that were to follow on the same worker go along.
  const queued = position.seats.filter(
    (other) =>
      other !== view &&
      other.state !== "reported" &&
      !other.attempt &&
      other.worker.id === worker.id &&
      (other.seat.role === "developer") === (seat.role === "developer"),
  );
  crew.ledger.transaction(() => {
    replaceSeat(job, position, view, successor, handover, answer);
    for (const other of queued) replaceSeat(job, position, other, successor);
    crew.ledger.update("driver_tasks", task, { folds: 1 });
  });
  job.remarks.handed_on = { from: worker.name, to: successor.name, saved: saved?.ref };
}

/** Replaces seats with new ones: for the same worker or, where asked or where it is gone, for another. */
export async function reseat(
  job: Job,
  position: Position,
  { retry, handOn: handed, notes }: Reseating,
): Promise<void> {
  const views = [...new Set([...retry, ...handed])].map((role) => seatFor(job, position, role));
  for (const view of views) {
    const { role } = view.seat;
    const answer = notes(role);
    if (view.state === "question" && (!answer || answer === "ANSWER") && !handed.includes(role)) {
      throw new Fault("answer_missing", `The ${role} reported BLOCKED, and would again without an answer`, {
        next: "Repeat the command with your answer in --note",
      });
    }
    if (handed.includes(role) || view.state === "gone")
      await withSeating(job, () => handOn(job, position, view, answer));
    else replaceSeat(job, position, view, view.worker, await workSoFar(job, view), answer);
  }
}

/** Marks the accounts of spent workers, and stores when each seat's quota comes back. */
export function noteLimits({ crew }: Job, { seats }: Position): void {
  for (const { seat, worker, limit } of seats) {
    if (!limit || seat.resets_at !== null) continue;
    recordLimit(crew, worker, limit);
    const { pct, tightest } = quotasOf(crew, [worker])[0] ?? {};
    // A banner that is first seen after its reset spends nothing.
    crew.ledger.update("driver_seats", seat, { resets_at: pct === 0 ? tightest?.resetsAt : Date.now() });
  }
}

export function isResetDue({ resets_at }: Seat): boolean {
  return resets_at !== null && Date.now() > resets_at + RESET_GRACE_MS;
}

/** Briefs a worker again that has sat out its limit. Gives whether there was one. */
export async function resumeAfterReset(job: Job, position: Position): Promise<boolean> {
  const view = job.flags["for-reset"] && position.seats.find(({ seat, limit }) => limit && isResetDue(seat));
  if (view) replaceSeat(job, position, view, view.worker, await workSoFar(job, view));
  return Boolean(view);
}
