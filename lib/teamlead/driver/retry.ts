import { existsSync } from "node:fs";
import { Fault } from "../../cli/fault.ts";
import { head } from "../../cli/text.ts";
import { stopWorker } from "../../crew/stop.ts";
import { git } from "../../git/git.ts";
import { saveWork } from "../../git/unfinished.ts";
import { closeAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { type Job, taskLine, withSeating } from "./job.ts";
import { ANSWER, exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { successorFor } from "./staffing.ts";
import { addSeat } from "./stages.ts";
import { isTrouble, type Position, type SeatView } from "./state.ts";
import type { Role } from "./tables.ts";

export interface Reseating {
  retry: Role[];
  handOn: Role[];
  notes: Notes;
}

const LISTING_CHARACTERS = 3000;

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

/** A seat, who gets it next, and what they will find. */
interface Move {
  view: SeatView;
  worker: Worker;
  handover?: string;
}

/** All in one transaction, so that a killed command has made every move or none. */
function replaceSeats(job: Job, { stage }: Position, moves: Move[], given: Notes): void {
  const { ledger } = job.crew;
  const roles = moves.map(({ view }) => view.seat.role);
  ledger.transaction(() => {
    const notes = exchangeNotes(job, given, roles);
    for (const { view, worker, handover } of moves) {
      const { seat, attempt } = view;
      const note = noteAfter(view, noteFor(notes, seat.role));
      closeAttempt(ledger, attempt, "replaced");
      addSeat(job, stage, { ...seat, worker }, { replaces: seat.id, note, handover });
    }
  });
}

async function sameWorker(job: Job, view: SeatView): Promise<Move> {
  return { view, worker: view.worker, handover: await workSoFar(job, view) };
}

async function handOn(job: Job, { seats }: Position, view: SeatView, made: Move[]): Promise<Move[]> {
  const { crew, task } = job;
  const { seat, worker, attempt } = view;
  const owing = seats.filter(({ state }) => state !== "reported");
  const seated = [...owing, ...made].map((each) => each.worker.id);
  const successor = await successorFor(job, seat, seated);
  if (attempt?.state === "open" && view.state !== "gone") await stopWorker(crew, worker);
  const hasEdits = seat.role === "developer" && existsSync(seat.worktree);
  const saved = hasEdits ? await saveWork(seat.worktree, `refs/drover/${task.name}/${seat.id}`) : undefined;
  // Seats that were to follow on the same worker go along.
  const queued = owing.filter(
    (other) =>
      other !== view &&
      !other.attempt &&
      other.worker.id === worker.id &&
      (other.seat.role === "developer") === (seat.role === "developer"),
  );
  crew.ledger.update("driver_tasks", task, { folds: 1 });
  const handed = { role: seat.role, from: worker.name, to: successor.name, saved: saved?.ref };
  job.remarks.handed_on = [job.remarks.handed_on ?? [], handed].flat();
  return [
    { view, worker: successor, handover: await workSoFar(job, view, saved?.ref) },
    ...queued.map((other) => ({ view: other, worker: successor })),
  ];
}

/** Replaces seats with new ones: for the same worker or, where asked or where it is gone, for another. */
export async function reseat(job: Job, position: Position, orders: Reseating): Promise<void> {
  const { retry, handOn: handed, notes } = orders;
  const views = [...new Set([...retry, ...handed])].map((role) => seatFor(job, position, role));
  for (const { role } of views.flatMap(({ state, seat }) => (state === "question" ? seat : []))) {
    if (handed.includes(role) || (noteFor(notes, role) ?? ANSWER) !== ANSWER) continue;
    throw new Fault("answer_missing", `The ${role} reported BLOCKED, and would again without an answer`, {
      next: "Repeat the command with your answer in --note",
    });
  }
  await withSeating(job, async () => {
    const moves: Move[] = [];
    for (const view of views) {
      if (moves.some((move) => move.view === view)) continue;
      const changesHands = handed.includes(view.seat.role) || view.state === "gone";
      moves.push(
        ...(changesHands ? await handOn(job, position, view, moves) : [await sameWorker(job, view)]),
      );
    }
    replaceSeats(job, position, moves, notes);
  });
}

export async function briefAgain(job: Job, position: Position, view: SeatView): Promise<void> {
  replaceSeats(job, position, [await sameWorker(job, view)], NO_NOTES);
}
