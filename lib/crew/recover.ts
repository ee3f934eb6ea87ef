import { caught, Fault } from "../cli/fault.ts";
import type { Session } from "../herdr/schemas.ts";
import { withLock } from "../ledger/lock.ts";
import type { Worker } from "../ledger/workers.ts";
import { type Crew, ownWorkers } from "./crew.ts";
import { look } from "./look.ts";
import { drain } from "./queue.ts";
import { remedyFor } from "./rebinding.ts";
import { findRemains } from "./remains.ts";
import { doubtedReminder, isReminder, unfinished } from "./reminder.ts";
import { isBeingLaunched } from "./reserve.ts";
import { applyRemedy, faultsOf, restart } from "./revive.ts";
import { reconcile } from "./survey.ts";

interface RecoverOptions {
  /** By default, all of this lead's workers. */
  only?: Worker[];
  /** A match on pane, kind and directory is the worker. */
  confirmed: boolean;
  /** Send a reminder again although it may have arrived. */
  resend?: boolean;
  /** For a worker whose flags are not on record. */
  writable: string[];
  /** Whether a worker with no open brief is wanted all the same. */
  isWanted(worker: Worker): boolean;
}

export interface Recovery {
  worker: Worker;
  /** `running` needed nothing. `gone` left no pane, and nothing needs it. */
  state: "running" | "rebound" | "restarted" | "gone" | "lost";
  /** What was wrong with the agent that Herdr brought back. */
  noticed: string[];
  /** A pane with its old id, which was not proven to be its own and was left alone. */
  leftPane?: string;
  /** Its flags were not on record, so it was given those of a new launch. */
  hasNewFlags?: boolean;
  resumed?: boolean;
  /** It was told to go on with its open brief. */
  reminded?: boolean;
  /** Its reminder was entered, and neither its screen nor a turn shows that it arrived. */
  isInDoubt?: boolean;
  fault?: Fault;
}

async function recoverWorker(
  crew: Crew,
  session: Session,
  recovery: Recovery,
  options: RecoverOptions,
): Promise<void> {
  const { worker } = recovery;
  if (isBeingLaunched(worker)) return;
  const isUnderWay = worker.stage === "placing" ? worker.launch !== null : await look(crew, worker);
  if (!isUnderWay) {
    recovery.state = "lost";
    const remains = await findRemains(crew, session, worker);
    const isNeeded = unfinished(crew, worker) !== undefined || options.isWanted(worker);
    const remedy = remedyFor({
      remains,
      isNeeded,
      isOwned: worker.origin === "owned",
      isConfirmed: options.confirmed,
    });
    if (remedy === "leave") {
      recovery.state = "gone";
      return;
    }
    const hasNewFlags = worker.launch === null && remedy !== "rebind";
    recovery.noticed = faultsOf(worker, remains);
    await applyRemedy(crew, worker, remedy, remains, options.writable);
    Object.assign(recovery, {
      state: "rebound",
      hasNewFlags,
      leftPane: remedy === "reopen" ? remains?.pane.pane_id : undefined,
    });
  }
  if (worker.stage) {
    const resumed = await caught(() => restart(crew, worker));
    recovery.state = resumed instanceof Fault && resumed.code !== "agent_blocked" ? "lost" : "restarted";
    if (resumed instanceof Fault) throw resumed;
    recovery.resumed = resumed;
  }
  const { sent, fault } = await drain(crew, worker, {
    through: doubtedReminder(crew, worker),
    resend: options.resend,
  });
  recovery.reminded = sent.some((message) => isReminder(message) && message.state === "delivered");
  if (fault && recovery.state !== "running") throw fault;
  recovery.isInDoubt = doubtedReminder(crew, worker) && (await look(crew, worker))?.status !== "working";
}

/** Brings back this lead's workers, as the same records, after a restart or a crash. Safe to kill and repeat. */
export function recover(crew: Crew, options: RecoverOptions): Promise<Recovery[]> {
  return withLock(`the recovery of ${crew.lead} on ${crew.herdr.socket}`, async () => {
    const workers = ownWorkers(crew).filter(({ id }) => options.only?.some((each) => each.id === id) ?? true);
    const session = await crew.herdr.session();
    const recoveries = await Promise.all(
      workers.map(async (worker) => {
        const recovery: Recovery = { worker, state: "running", noticed: [] };
        const fault = await caught(() => recoverWorker(crew, session, recovery, options));
        return fault instanceof Fault ? { ...recovery, fault } : recovery;
      }),
    );
    const back = recoveries.flatMap(({ worker, state }) =>
      state === "lost" || state === "gone" ? [] : worker,
    );
    await reconcile(crew, await crew.herdr.session(), back);
    return recoveries;
  });
}
