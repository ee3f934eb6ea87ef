import { Fault } from "../../util/fault.ts";
import { type Relabel, storeRelabels } from "../gate/relabels.ts";
import { approveCommit } from "./approval.ts";
import type { TaskContext } from "./context.ts";
import { lookNow } from "./drive.ts";
import { snapshotOf } from "./evidence.ts";
import { hire } from "./hire.ts";
import type { Notes } from "./notes.ts";
import { withReleaseStatus } from "./release.ts";
import { type Reseating, reseat } from "./retry.ts";
import { openFix, openRelease, openVerification } from "./stages.ts";
import { gates, idOf, markOf, stateOf, type TaskSnapshot } from "./state.ts";

interface NextRequest extends Reseating {
  /** The position that the command was printed for. */
  id?: string;
  /** Each names a finding as `role:number`. */
  relabels: [string, string][];
  reason?: string;
  approve: boolean;
  hire: string[];
}

function toRelabel(
  { seats }: TaskSnapshot,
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
async function openNextStage(context: TaskContext, snapshot: TaskSnapshot, notes: Notes): Promise<boolean> {
  const state = stateOf(snapshot);
  if (state === "findings" || state === "repair" || (state === "gate_shut" && snapshot.release?.isDevelopers))
    openFix(context, snapshot, notes);
  else if (state === "built" || state === "gate_shut") await openVerification(context, snapshot, notes);
  else if (state === "verified" && !context.task.read_only) openRelease(context, snapshot, notes);
  else return false;
  return true;
}

/**
 * Records the lead's decision, and gives whether there was one. A decision counts only for a position
 * that the lead has been shown, so a repeat of the command decides nothing twice. The caller holds the task.
 */
export async function decide(context: TaskContext, asked: NextRequest): Promise<boolean> {
  const live = await lookNow(context);
  const snapshot = await withReleaseStatus(context, snapshotOf(context, live));
  const { shown, state } = context.task;
  const id = idOf(snapshot);
  if (state !== "open" || (asked.id ?? id) !== id || !shown?.startsWith(`${id} `)) return false;
  const reseated = [...asked.retry, ...asked.handOn];
  // Another seat's report may come in while the lead is thinking about this one.
  const hasNews = snapshot.seats.some(
    ({ seat, report }) => report && (reseated.length === 0 || reseated.includes(seat.role)),
  );
  if (hasNews && shown !== markOf(snapshot)) return false;
  storeRelabels(
    context.crew.ledger,
    asked.relabels.map((pair) => toRelabel(snapshot, pair, asked.reason)),
  );
  if (asked.approve) approveCommit(context, snapshot);
  await hire(context, context.task.checkout, asked.hire, `${context.task.id}:${id}`);
  if (reseated.length === 0)
    return (await openNextStage(context, snapshotOf(context, live), asked.notes)) || asked.approve;
  await reseat(context, snapshot, asked);
  return true;
}
