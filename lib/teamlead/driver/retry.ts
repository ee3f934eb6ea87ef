import { existsSync } from "node:fs";
import { stopWorker } from "../../crew/mod.ts";
import { git } from "../../git/git.ts";
import { saveWork } from "../../git/unfinished.ts";
import { closeAttempt } from "../../ledger/attempts.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { head } from "../../util/text.ts";
import { requireSuccessor } from "../pool/staffing.ts";
import { quotation, storeDecision } from "../steering/decisions.ts";
import { type TaskContext, taskLine } from "./context.ts";
import { ANSWER, exchangeNotes, NO_NOTES, type Notes, noteFor } from "./notes.ts";
import { addSeat } from "./stages.ts";
import { isTrouble, type SeatedView, type TaskSnapshot } from "./state.ts";
import type { Role, Seat, Task } from "./tables.ts";

/** How the refs start under which the edits of a task's interrupted seats are saved. */
export const savedWorkRefs = ({ name }: Task): string => `refs/drover/${name}/`;

export interface Reseating {
  retry: Role[];
  handOn: Role[];
  notes: Notes;
}

/** A seat that is to be briefed afresh. */
export interface Move {
  view: SeatedView;
  /** For the task's timeline. */
  cause: string;
  /** It goes to another worker if one may take it. */
  changesHands?: boolean;
  /** Its worker may be in a turn, and is stopped first. */
  interrupts?: boolean;
  /** Its worker goes back to the pool, and the new seat waits for one. */
  frees?: boolean;
  /** The remedies that the new seat has used up. */
  used?: Pick<Fields<Seat>, "retries" | "timeouts">;
}

const LISTING_CHARACTERS = 3000;
const FOUND_CHARACTERS = 6000;

function seatFor(context: TaskContext, { seats }: TaskSnapshot, role: Role): SeatedView {
  const view = seats.find(({ seat }) => seat.role === role);
  const canBeBriefed =
    view && view.state !== "blocked" && (isTrouble(view.state) || view.report || view.isResting);
  if (canBeBriefed && view.worker) return { ...view, worker: view.worker };
  const holder = view?.worker
    ? `The ${role}, ${view.worker.name}, is ${view.state}`
    : `The ${role}'s seat is vacant`;
  throw new Fault(
    "seat_not_idle",
    `${view ? holder : `This stage has no ${role}`}, so nobody was briefed again`,
    {
      next: taskLine(context, "wait", context.task.name),
    },
  );
}

/** What a developer with an empty context will find in its worktree. */
async function workSoFar(
  { task }: TaskContext,
  { seat, worker }: SeatedView,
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

/** The next reader has an empty context, so it gets what the asker had found along with the answer. */
function noteAfter(
  { seat, state, text = "", reason }: SeatedView,
  answer: string | undefined,
): string | null {
  const found = text.replace(/\n.*REPORT.*\s*$/, "");
  const parts = [
    seat.note,
    state === "question" &&
      `An earlier try at this brief stopped at a question. Its report, \`${seat.report}\`, has what it had found:\n\n${quotation(head(found, FOUND_CHARACTERS))}`,
    state === "bad_report" && `An earlier report, \`${seat.report}\`, could not be accepted: ${reason}.`,
    answer,
  ];
  return parts.filter(Boolean).join("\n\n") || null;
}

/** Stops the seat's worker, unless it has left the seat. Gives the ref that a developer's edits are saved at. */
export async function stopAndSave(
  { crew, task }: TaskContext,
  view: SeatedView,
): Promise<string | undefined> {
  const { seat, worker, attempt, state } = view;
  if (seat.state === "held" && attempt?.state === "open" && state !== "gone") await stopWorker(crew, worker);
  if (seat.role !== "developer" || !existsSync(seat.worktree)) return undefined;
  return (await saveWork(seat.worktree, `${savedWorkRefs(task)}${seat.id}`))?.ref;
}

/** Replaces seats with new ones, all in one transaction, so that a killed command has made every move or none. */
export async function replaceSeats(
  context: TaskContext,
  { task, stage }: TaskSnapshot,
  moves: Move[],
  given: Notes = NO_NOTES,
): Promise<void> {
  const { ledger } = context.crew;
  const prepared = await Promise.all(
    moves.map(async (move) => {
      const saved = move.changesHands || move.interrupts ? await stopAndSave(context, move.view) : undefined;
      return { ...move, saved, handover: await workSoFar(context, move.view, saved) };
    }),
  );
  ledger.transaction(() => {
    const notes = exchangeNotes(
      context,
      given,
      moves.map(({ view }) => view.seat.role),
    );
    for (const { view, cause, changesHands, frees, used, saved, handover } of prepared) {
      const { seat, worker, attempt, report } = view;
      const { role, mode, worktree } = seat;
      const answer = noteFor(notes, role);
      if (view.state === "question" && answer)
        storeDecision(ledger, task, { kind: "answer", text: answer, subject: report?.blocked });
      const wasHeld = ledger.updateIf("driver_seats", seat, { state: "held" }, { state: "done" });
      closeAttempt(ledger, attempt, "replaced");
      const holder: Fields<Seat> = changesHands
        ? { avoids: worker.id }
        : wasHeld && !frees
          ? { state: "held", worker_id: worker.id }
          : { prefers: role === "developer" ? worker.id : null };
      const history = { replaces: seat.id, cause, handover, note: noteAfter(view, answer), ...used };
      const { id } = addSeat(context, stage, {
        role,
        mode,
        worktree,
        ready: seat.ready,
        ...holder,
        ...history,
      });
      if (!changesHands) continue;
      // With a second author, the task may have only one worker left to fill both judges' seats.
      ledger.update("driver_tasks", task, { folds: 1 });
      context.remarks.handed_on = [
        ...(context.remarks.handed_on ?? []),
        { seat: id, role, from: worker.name, saved },
      ];
    }
  });
}

/** The lead's decision to brief seats again: the same worker or, where asked or where it is gone, another. */
export async function reseat(context: TaskContext, snapshot: TaskSnapshot, asked: Reseating): Promise<void> {
  const { retry, handOn, notes } = asked;
  const moves = [...new Set([...retry, ...handOn])].map((role): Move => {
    const view = seatFor(context, snapshot, role);
    const changesHands = handOn.includes(role) || view.state === "gone";
    if (view.state === "question" && !changesHands && (noteFor(notes, role) ?? ANSWER) === ANSWER) {
      throw new Fault("answer_missing", `The ${role} reported BLOCKED, and would again without an answer`, {
        next: "Repeat the command with your answer in --note",
      });
    }
    return {
      view,
      changesHands,
      cause: view.state === "question" ? "its question was answered" : "the lead asked for it",
    };
  });
  for (const { view, changesHands } of moves)
    if (changesHands) await requireSuccessor(context, view.seat, view.worker);
  await replaceSeats(context, snapshot, moves, notes);
}
