import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import { type CloseVerdict, closeIfIdle, idleVerdict, ownWorkers, requireLead } from "../crew/mod.ts";
import type { Pane } from "../herdr/schemas.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { giveLabelsBack } from "./init.ts";
import { currentRun, towersCrew, workstreamsOf } from "./run.ts";
import { isOpen } from "./tables.ts";

const isRelabelled = ({ label }: Pane, { role, stage }: Worker): boolean => label !== role && !stage;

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
        const found = await caught(() => (yes ? closeIfIdle : idleVerdict)(crew, worker, isRelabelled));
        const verdict: CloseVerdict & { error?: Fault } =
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
