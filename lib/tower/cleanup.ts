import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import {
  activityOf,
  type Crew,
  isBeingLaunched,
  observe,
  observeSteadily,
  onlyShell,
  ownWorkers,
  paneOf,
  requireLead,
  retire,
  withPaneLock,
} from "../crew/mod.ts";
import { latestAttempt, release } from "../ledger/attempts.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { giveLabelsBack } from "./init.ts";
import { currentRun, towersCrew, workstreamsOf } from "./run.ts";
import { isOpen } from "./tables.ts";

interface CloseDecision {
  /** Why the pane stays open, or was not there to close. */
  skip?: string;
  /** It is still ours, for a later clean-up. */
  later?: boolean;
  error?: Fault;
}

async function verdictOn(crew: Crew, worker: Worker): Promise<CloseDecision> {
  if (isBeingLaunched(worker)) return { skip: "starting", later: true };
  if (worker.stage === "placing") return {};
  const pane = paneOf(await crew.herdr.session(), worker);
  if (!pane) return { skip: "already_gone" };
  if (pane.label !== worker.role && !worker.stage) return { skip: "relabelled" };
  if (!(await observe(crew, worker)))
    return onlyShell(await crew.herdr.processes(pane.pane_id)) ? {} : { skip: "in_other_use" };
  const observed = await observeSteadily(crew, worker);
  if (activityOf(observed) === "working") return { skip: "working", later: true };
  // An interrupted CLI may have put our own prompt back in its composer.
  const isDraft = observed.view.composer && latestAttempt(crew.ledger, worker)?.state !== "abandoned";
  return isDraft ? { skip: "draft_in_composer", later: true } : {};
}

/** Checks and closes under the pane's lock, so that no message can start a turn in between. */
function close(crew: Crew, worker: Worker): Promise<CloseDecision> {
  return withPaneLock(worker, async () => {
    const verdict = await verdictOn(crew, worker);
    if (!verdict.skip) await retire(crew, worker);
    else if (!verdict.later) release(crew.ledger, worker);
    return verdict;
  });
}

export const CLEANUP: Command = command({
  name: "cleanup",
  summary: "List the panes that this tower opened; with --yes, close them and end the run",
  options: { yes: toggle("Close them, each after another check; only on the user's word") },
  notes:
    "A pane that was relabelled or put to other use is left to the user. A working one stays on the list, and gives exit 3.",
  async run({ yes }) {
    const crew = towersCrew();
    await requireLead(crew);
    const run = currentRun(crew);
    const entries = await Promise.all(
      ownWorkers(crew).map(async (worker) => {
        const found = await caught(() => (yes ? close : verdictOn)(crew, worker));
        const verdict: CloseDecision =
          found instanceof Fault ? { skip: "failed", later: true, error: found } : found;
        return {
          entry: { agent: worker.name, workstream: worker.task, pane_id: worker.pane_id },
          ...verdict,
        };
      }),
    );
    const closing = entries.filter(({ skip }) => !skip).map(({ entry }) => entry);
    const skipped = entries.flatMap(({ entry, skip, error }) =>
      skip ? { ...entry, reason: skip, error } : [],
    );
    const workstreams = run ? workstreamsOf({ crew, run }) : [];
    const unfinished = workstreams.filter(isOpen).map(({ name }) => name);
    const next = selfLine("cleanup", "--yes");
    if (!yes) return answer({ ok: true, would_close: closing, skipped, unfinished, next });
    if (entries.some(({ later }) => later)) {
      const error = new Fault("workers_left", "Some workers are still in use, so the run stays open", {
        next: `Wait for them or drop their workstreams, then: ${next}`,
      });
      return answer({ ok: false, closed: closing, skipped, unfinished, error });
    }
    if (run) {
      await giveLabelsBack(crew, run);
      crew.ledger.update("tower_runs", run, { closed_at: Date.now() });
    }
    return answer({ ok: true, closed: closing, skipped, unfinished });
  },
});
