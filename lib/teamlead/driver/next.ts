import { Fault } from "../../util/fault.ts";
import { type Relabel, storeRelabels } from "../gate/relabels.ts";
import { hire } from "../pool/hire.ts";
import type { Member } from "../pool/pool.ts";
import { storeDecision } from "../steering/decisions.ts";
import { approveTask } from "./approval.ts";
import type { TaskContext } from "./context.ts";
import { lookNow, snapshotOf } from "./evidence.ts";
import { withReleaseStatus } from "./release.ts";
import { type Reseating, reseat } from "./retry.ts";
import { openNextStage } from "./stages.ts";
import { gates, idOf, markOf, type TaskSnapshot } from "./state.ts";
import { seatsOf } from "./tables.ts";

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
  const { crew, task } = context;
  const relabels = asked.relabels.map((pair) => toRelabel(snapshot, pair, asked.reason));
  storeRelabels(crew.ledger, relabels);
  for (const { finding, label, reason } of relabels)
    storeDecision(crew.ledger, task, {
      kind: "relabel",
      subject: finding.text,
      text: `It is ${label}: ${reason}`,
    });
  if (asked.approve) await approveTask(context, snapshot);
  if (asked.approve && snapshot.stage.kind === "release") return true;
  // The lead wants new workers, so those that have had a seat in this task do not count.
  const tried = new Set(seatsOf(crew.ledger, task).map(({ worker_id }) => worker_id));
  const counts = ({ worker, isRunning }: Member): boolean => isRunning && !tried.has(worker.id);
  await hire(context, { checkout: task.checkout, kinds: asked.hire, occasion: `${task.id}:${id}`, counts });
  if (reseated.length === 0)
    return (
      (await openNextStage(context, snapshotOf(context, live), asked.notes)) ||
      asked.approve ||
      asked.hire.length > 0
    );
  await reseat(context, snapshot, asked);
  return true;
}
