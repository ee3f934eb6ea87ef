import { closeIfIdle, idleVerdict } from "../../crew/mod.ts";
import { DISPATCH, jobOf } from "../../dispatch/jobs.ts";
import { writeIndex } from "../../dispatch/record.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { withSeating } from "../../teamlead/driver/context.ts";
import { heldSeats } from "../../teamlead/driver/tables.ts";
import { onBehalfOf, openTasks } from "../../teamlead/mod.ts";
import { TOWER } from "../../tower/tables.ts";
import { caught, Fault } from "../../util/fault.ts";
import { allWorkers, crewFor, DRIVER_FLAGS, openLedger } from "../context.ts";
import type { Leftover } from "./leftover.ts";

const REASONS: Record<string, string> = {
  starting: "It is being launched",
  in_other_use: "Its pane has been put to other use",
  working: "It is at work",
  draft_in_composer: "Somebody has typed into it",
};

/** Whether its workflow has no more use for it. A team's workers stand by until the team is killed. */
function isFree(ledger: Ledger, worker: Worker): boolean {
  const attempt = latestAttempt(ledger, worker);
  if (worker.origin !== "owned" || attempt?.state === "open") return false;
  switch (worker.workflow) {
    case "teamlead": {
      // A lead's open tasks share all of its workers.
      const hasWork = openTasks(ledger).some(
        ({ socket, lead }) => socket === worker.socket && lead === worker.lead,
      );
      return !hasWork && !heldSeats(ledger).has(worker.id);
    }
    case "dispatch":
      // An answer that nobody has collected may exist only on the screen.
      return (
        attempt !== undefined && jobOf(ledger.use(DISPATCH), worker)?.row.collected_attempt === attempt.id
      );
    case "tower": {
      const sql = "SELECT 1 FROM tower_workstreams WHERE worker_id = ? AND state IN ('held', 'running')";
      return !ledger.use(TOWER).get(sql, worker.id);
    }
    case "team":
      return false;
  }
}

async function leftoverOf(ledger: Ledger, worker: Worker): Promise<Leftover> {
  const crew = crewFor(ledger, worker);
  const verdict = await caught(() => idleVerdict(crew, worker));
  const close = async (): Promise<void> => {
    const { skip } = isFree(ledger, worker) ? await closeIfIdle(crew, worker) : { skip: "working" };
    const job = worker.workflow === "dispatch" && jobOf(ledger, worker);
    if (job) writeIndex(ledger, job.row.home);
    const reason = REASONS[skip ?? ""];
    if (reason) throw new Fault("agent_busy", reason);
  };
  return {
    kind: "worker",
    what: worker.name,
    where: `${worker.workflow}, pane ${worker.pane_id}`,
    kept: verdict instanceof Fault ? verdict.message : REASONS[verdict.skip ?? ""],
    // No task may be given the worker meanwhile.
    remove: () =>
      worker.workflow === "teamlead" ? withSeating(onBehalfOf(worker, DRIVER_FLAGS), close) : close(),
  };
}

/** The workers that Drover launched and no lead needs, whichever lead they served. */
export function freeWorkers(): Promise<{ worker: Worker; leftover: Leftover }[]> {
  const ledger = openLedger();
  const free = allWorkers(ledger).filter((worker) => isFree(ledger, worker));
  return Promise.all(free.map(async (worker) => ({ worker, leftover: await leftoverOf(ledger, worker) })));
}
