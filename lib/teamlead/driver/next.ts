import { Fault } from "../../cli/fault.ts";
import { type Relabel, storeRelabels } from "../gate/relabels.ts";
import { lookNow } from "./drive.ts";
import { positionOf } from "./evidence.ts";
import { hire } from "./hire.ts";
import type { Job } from "./job.ts";
import type { Notes } from "./notes.ts";
import { withHold } from "./release.ts";
import { type Reseating, reseat } from "./retry.ts";
import { openFix, openRelease, openVerification } from "./stages.ts";
import { gates, idOf, markOf, type Position, stateOf } from "./state.ts";

interface Orders extends Reseating {
  /** The position that the command was printed for. */
  id?: string;
  /** Each names a finding as `role:number`. */
  relabels: [string, string][];
  reason?: string;
  hire: string[];
}

function toRelabel(
  { seats }: Position,
  [target, label]: [string, string],
  reason: string | undefined,
): Relabel {
  const [role, number] = target.split(":");
  const view = seats.find(({ seat }) => seat.role === role && gates(seat));
  const refuse = (message: string): Fault =>
    new Fault("bad_relabel", message, {
      next: "Name a finding as the last result lists it: --relabel reviewer:1=advisory --reason 'why'",
    });
  const finding = view?.report?.findings[Number(number) - 1];
  if (!view || !finding) throw refuse(`There is no finding "${target}"`);
  if (label !== "blocking" && label !== "advisory")
    throw refuse(`"${label}" is neither blocking nor advisory`);
  if (!reason?.trim()) throw refuse("A relabelled finding needs a reason");
  return { report: view.seat.report, finding, label, reason };
}

/** Gives false where the position leaves nothing to decide. */
async function openNextStage(job: Job, position: Position, notes: Notes): Promise<boolean> {
  const state = stateOf(position);
  if (state === "findings" || state === "repair" || (state === "gate_shut" && position.hold?.isDevelopers))
    openFix(job, position, notes);
  else if (state === "built" || state === "gate_shut") await openVerification(job, position, notes);
  else if (state === "verified" && !job.task.read_only) openRelease(job, position, notes);
  else return false;
  return true;
}

/**
 * Records the lead's decision, and gives whether there was one. A decision counts only for a position
 * that the lead has been shown, so a repeat of the command decides nothing twice. The caller holds the task.
 */
export async function decide(job: Job, orders: Orders): Promise<boolean> {
  const seen = await lookNow(job);
  const position = await withHold(job, positionOf(job, seen));
  const { shown, state } = job.task;
  const id = idOf(position);
  if (state !== "open" || (orders.id ?? id) !== id || !shown?.startsWith(`${id} `)) return false;
  const reseated = [...orders.retry, ...orders.handOn];
  // Another seat's report may come in while the lead is thinking about this one.
  const hasNews = position.seats.some(
    ({ seat, report }) => report && (reseated.length === 0 || reseated.includes(seat.role)),
  );
  if (hasNews && shown !== markOf(position)) return false;
  storeRelabels(
    job.crew.ledger,
    orders.relabels.map((pair) => toRelabel(position, pair, orders.reason)),
  );
  await hire(job, job.task.checkout, orders.hire, `${job.task.id}:${id}`);
  if (reseated.length === 0) return await openNextStage(job, positionOf(job, seen), orders.notes);
  await reseat(job, position, orders);
  return true;
}
