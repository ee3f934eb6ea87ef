import { existsSync } from "node:fs";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import { type Crew, requireLead, retire } from "../crew/mod.ts";
import { removeWorktree, whyNotRemovable } from "../git/removal.ts";
import { folderOfPane } from "../herdr/schemas.ts";
import type { Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { canonical, isWithin } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { captainsCrew, requireJob, TARGET } from "./jobs.ts";
import { writeIndex } from "./record.ts";
import { worktreeOf } from "./worktree.ts";

/** Checked before the pane is closed, so that the worker can still be told to commit what is unsaved. */
async function requireRemovable(crew: Crew, worker: Worker, worktree: string): Promise<void> {
  const [loss, { agents }] = await Promise.all([whyNotRemovable(worktree), crew.herdr.session()]);
  if (loss) throw loss;
  const other = agents.find(
    (agent) =>
      agent.terminal_id !== worker.terminal_id && isWithin(worktree, canonical(folderOfPane(agent) ?? "/")),
  );
  if (!other) return;
  const message = `The agent ${other.name ?? other.pane_id} is in the worktree "${worktree}"`;
  throw new Fault("worktree_in_use", message, {
    next: "Stop that one first, or leave --remove-worktree out",
  });
}

export const STOP: Command = command({
  name: "stop",
  summary: "Close the pane of a worker that this captain started",
  options: {
    ...TARGET,
    yes: toggle("Confirm it"),
    "remove-worktree": toggle("Remove its worktree too, unless that would lose work; the branch stays"),
  },
  notes: "An agent that this captain only sent messages to is let go, and its pane stays open.",
  async run(values) {
    const crew = captainsCrew();
    const [{ worker, row }] = await Promise.all([requireJob(crew, values), requireLead(crew)]);
    const again = (...flags: string[]): string => selfLine("stop", "--name", row.name, "--yes", ...flags);
    const removes = values["remove-worktree"];
    if (!values.yes) {
      throw new Fault("needs_yes", `Stopping ${row.name} ends its conversation`, {
        next: removes ? again("--remove-worktree") : again(),
      });
    }
    const worktree = worktreeOf(row, worker);
    if (worktree && removes) await requireRemovable(crew, worker, worktree);
    if (!worker.retired_at) await retire(crew, worker);
    writeIndex(crew.ledger, row.home);
    const trash = worktree && removes ? await removeWorktree(worktree) : undefined;
    const isKept = worktree !== undefined && existsSync(worktree);
    return answer({
      ok: true,
      name: row.name,
      stopped: worker.origin === "owned" && row.name,
      pane_id: worker.pane_id,
      ...(worktree && { worktree, branch: worker.branch, worktree_removed: !isKept }),
      trash,
      next: isKept ? again("--remove-worktree") : undefined,
    });
  },
});
