import { dialogGist } from "../../agents/dialog.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import { workerById } from "../../ledger/workers.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { withClosingLock } from "../membership.ts";
import { type Notice, notify } from "../notify.ts";
import { type Trouble, troubleOf } from "./advice.ts";
import type { WorkerStatus } from "./status.ts";

/** The same for one dialog, although its clock runs, its cursor moves and its pane is resized. */
export const dialogPrint = (dialog: string): string => digest(dialog.replace(/\P{L}+/gu, ""));

const WORDS: Record<Trouble, string> = {
  blocked: "waits at a dialog",
  out_of_quota: "is out of quota",
  gone: "is no longer running",
  stalled: "has stopped with no report",
  unsealed: "has stopped with a report that may be partial",
  unconfirmed: "may never have got its brief",
  held: "cannot be given its brief",
  sign_in: "must be signed in again",
  retry: "has had its turn fail",
  hand_on: "has had its turn fail",
};

/** What a person should know of a worker, if it is in trouble. Only a dialog counts where no brief is open. */
export function troubleNotice(
  status: WorkerStatus,
): (Notice & { trouble: Trouble; says: string }) | undefined {
  const { worker, attempt, dialog, limit, failure, heldBy } = status;
  const trouble = dialog ? "blocked" : attempt?.state === "open" && !worker.stage && troubleOf(status);
  // Until its sender has seen it arrive, every brief is unconfirmed for a moment.
  if (!trouble || (trouble === "unconfirmed" && status.outcome !== "stalled")) return undefined;
  const body = (dialog && dialogGist(dialog)) ?? limit?.banner ?? failure?.message ?? heldBy?.message ?? "";
  const says = trouble === "stalled" && attempt?.interrupted_at ? "was interrupted" : WORDS[trouble];
  return { trouble, says, title: `${worker.name} ${says}`, body };
}

/** Notifies the person of a worker's trouble once, however many commands see it. `status` is from a fresh look. */
export async function announceTrouble(crew: Crew, status: WorkerStatus): Promise<void> {
  const { ledger } = crew;
  const { worker, dialog, activity } = status;
  if (ledger.isReadOnly) return;
  const notice = troubleNotice(status);
  const { announced } = worker;
  if (!notice) {
    // After more work, the same trouble is a new one.
    if (announced && activity === "working")
      ledger.updateIf("workers", worker, { announced }, { announced: null });
    return;
  }
  const key = `${notice.trouble} ${dialog ? dialogPrint(dialog) : latestDelivery(ledger, worker)?.id}`;
  if (key === announced) return;
  // A pane that another command is closing on purpose goes a moment before its worker is retired.
  const isRetired = async (): Promise<unknown> => workerById(ledger, worker.id)?.retired_at;
  if (notice.trouble === "gone" && (await withClosingLock(crew, isRetired))) return;
  if (ledger.updateIf("workers", worker, { announced }, { announced: key }))
    await notify(crew, {
      title: notice.title,
      body: notice.body || `It is the worker in pane ${worker.pane_id}`,
    });
}
