import type { Command } from "../../cli/command.ts";
import { optional, positional, text, toggle } from "../../cli/options.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";
import { type Killed, type KillOptions, killWorkers } from "../kill.ts";
import { faultLines } from "../render.ts";
import { openTeam, type Team } from "../team.ts";
import { type Answer, verb } from "./verb.ts";

function killedLines({
  worker,
  lifecycle,
  closed,
  told,
  undelivered_messages,
  worktree,
  error,
}: Killed): string[] {
  const facts = [
    lifecycle,
    closed && `closed pane ${closed}`,
    told !== undefined && `its pane stays open, and it ${told ? "was" : "could not be"} told`,
    undelivered_messages && `undelivered messages dropped: ${undelivered_messages}`,
    worktree && `${worktree.removed ? "removed" : "kept"} ${worktree.path}`,
    worktree?.trash && `moved to ${worktree.trash.folder} for 7 days: ${worktree.trash.paths.join(", ")}`,
    worktree?.unpushed_commits && `unpushed commits on ${worktree.branch}: ${worktree.unpushed_commits}`,
  ];
  return [`${worker}: ${facts.filter(Boolean).join("; ")}`, ...(error ? faultLines(worker, error) : [])];
}

export async function killAndTell(team: Team, options: KillOptions): Promise<Answer> {
  const { run } = team;
  const workers = await killWorkers(team, options);
  const left = workers.filter(({ error }) => error).map(({ worker }) => worker);
  const fault =
    left.length > 0
      ? new Fault("kill_incomplete", `Not torn down: ${left.join(", ")}`, {
          next: "Put the cause right, then repeat the command",
        })
      : undefined;
  return {
    json: { ok: !fault, run: run.dir, lifecycle: run.lifecycle, workers, error: fault },
    lines: [...workers.flatMap(killedLines), `team ${run.name}: ${run.lifecycle}`],
    notice: `Team ${run.name} has ended. Its worktrees and branches stay`,
    fault,
  };
}

export const KILL: Command = verb({
  name: "kill",
  summary: "End a team or one worker: close the panes that spawn opened, and release adopted ones",
  options: {
    dir: positional(optional(text("DIR", "The run's folder, which must be given"))),
    worker: optional(text("NAME", "End only this worker. The run ends with its last one")),
    "remove-worktrees": toggle(
      "Also remove the worktrees. If one holds unsaved work, nothing is closed or removed",
    ),
    run: optional(text("DIR", "The run's folder, as a flag")),
  },
  notes:
    "Branches and reports always stay. It can be repeated on a run that has ended, to remove worktrees later.",
  async answer({ dir, run, worker, "remove-worktrees": removeWorktrees }) {
    if (!dir === !run)
      throw new Fault("usage_error", "Give the run's folder, once", {
        kind: "usage",
        next: `${selfLine("status")} shows it`,
      });
    return await killAndTell(openTeam(dir ?? run), { worker, removeWorktrees });
  },
});
