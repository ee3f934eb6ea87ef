import { existsSync } from "node:fs";
import { stopWorker } from "../../crew/mod.ts";
import { git } from "../../git/git.ts";
import { saveWork } from "../../git/unfinished.ts";
import { closeAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { head } from "../../util/text.ts";
import { type TaskContext, taskLine, withSeating } from "./context.ts";
import { ANSWER, exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { successorFor } from "./staffing.ts";
import { addSeat } from "./stages.ts";
import { isTrouble, type SeatView, type TaskSnapshot } from "./state.ts";
import type { Role } from "./tables.ts";

export interface Reseating {
  retry: Role[];
  handOn: Role[];
  notes: Notes;
}

const LISTING_CHARACTERS = 3000;

function seatFor(context: TaskContext, { seats }: TaskSnapshot, role: Role): SeatView {
  const held = seats.filter(({ seat }) => seat.role === role);
  const view = held.find(({ state }) => state !== "reported") ?? held.at(-1);
  const canBeBriefed =
    view && view.state !== "blocked" && (isTrouble(view.state) || view.report || view.isResting);
  if (canBeBriefed) return view;
  const message = view ? `The ${role}, ${view.worker.name}, is ${view.state}` : `This stage has no ${role}`;
  throw new Fault("seat_not_idle", `${message}, so nobody was briefed again`, {
    next: taskLine(context, "wait", context.task.name),
  });
}

/** What a developer with an empty context will find in its worktree. */
async function workSoFar(
  { task }: TaskContext,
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
function replaceSeats(context: TaskContext, { stage }: TaskSnapshot, moves: Move[], given: Notes): void {
  const { ledger } = context.crew;
  const roles = moves.map(({ view }) => view.seat.role);
  ledger.transaction(() => {
    const notes = exchangeNotes(context, given, roles);
    for (const { view, worker, handover } of moves) {
      const { seat, attempt } = view;
      const note = noteAfter(view, noteFor(notes, seat.role));
      closeAttempt(ledger, attempt, "replaced");
      addSeat(context, stage, { ...seat, worker }, { replaces: seat.id, note, handover });
    }
  });
}

async function sameWorker(context: TaskContext, view: SeatView): Promise<Move> {
  return { view, worker: view.worker, handover: await workSoFar(context, view) };
}

async function handOn(
  context: TaskContext,
  { seats }: TaskSnapshot,
  view: SeatView,
  made: Move[],
): Promise<Move[]> {
  const { crew, task } = context;
  const { seat, worker, attempt } = view;
  const owing = seats.filter(({ state }) => state !== "reported");
  const seated = [...owing, ...made].map((each) => each.worker.id);
  const successor = await successorFor(context, seat, seated);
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
  context.remarks.handed_on = [context.remarks.handed_on ?? [], handed].flat();
  return [
    { view, worker: successor, handover: await workSoFar(context, view, saved?.ref) },
    ...queued.map((other) => ({ view: other, worker: successor })),
  ];
}

/** Replaces seats with new ones: for the same worker or, where asked or where it is gone, for another. */
export async function reseat(context: TaskContext, snapshot: TaskSnapshot, asked: Reseating): Promise<void> {
  const { retry, handOn: handed, notes } = asked;
  const views = [...new Set([...retry, ...handed])].map((role) => seatFor(context, snapshot, role));
  for (const { role } of views.flatMap(({ state, seat }) => (state === "question" ? seat : []))) {
    if (handed.includes(role) || (noteFor(notes, role) ?? ANSWER) !== ANSWER) continue;
    throw new Fault("answer_missing", `The ${role} reported BLOCKED, and would again without an answer`, {
      next: "Repeat the command with your answer in --note",
    });
  }
  await withSeating(context, async () => {
    const moves: Move[] = [];
    for (const view of views) {
      if (moves.some((move) => move.view === view)) continue;
      const changesHands = handed.includes(view.seat.role) || view.state === "gone";
      moves.push(
        ...(changesHands ? await handOn(context, snapshot, view, moves) : [await sameWorker(context, view)]),
      );
    }
    replaceSeats(context, snapshot, moves, notes);
  });
}

export async function briefAgain(
  context: TaskContext,
  snapshot: TaskSnapshot,
  view: SeatView,
): Promise<void> {
  replaceSeats(context, snapshot, [await sameWorker(context, view)], NO_NOTES);
}
