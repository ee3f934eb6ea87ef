import { existsSync } from "node:fs";
import type { Command } from "../cli/command.ts";
import { optional, positional, text, toggle } from "../cli/options.ts";
import { ownPaneFault, retire, sendMessage } from "../crew/mod.ts";
import { git } from "../git/git.ts";
import { removeWorktree, type Trashed, whyNotRemovable } from "../git/removal.ts";
import { withLock } from "../ledger/lock.ts";
import { dropQueued } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault, type FaultRecord } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { logEvent } from "./folders.ts";
import { isKilled, type Lifecycle, type TeamMember } from "./tables.ts";
import { members, openTeam, refresh, requireMember, rosterLock, type Team, workerOf } from "./team.ts";
import { type Answer, faultLines, verb } from "./verb.ts";

export interface Killed {
  worker: string;
  lifecycle: Lifecycle;
  /** The pane that this command closed. */
  closed?: string;
  /** Whether an adopted worker was told of its release. */
  told?: boolean;
  undelivered_messages?: number;
  worktree?: { path: string; branch: string; removed: boolean; unpushed_commits?: number; trash?: Trashed };
  error?: FaultRecord;
}

interface KillOptions {
  /** By default, the whole team. */
  worker?: string;
  removeWorktrees?: boolean;
}

/** Everything that can be refused is refused before anyone is closed. */
async function checkKill(team: Team, targets: TeamMember[], options: KillOptions): Promise<void> {
  const own = targets.find((member) => {
    const worker = workerOf(team, member);
    return worker && !worker.retired_at && !member.adopted && worker.pane_id === team.crew.caller;
  });
  if (own) throw ownPaneFault(own.name, "Run it from the god's pane");
  if (!options.removeWorktrees) return;
  const losses = await Promise.all(
    targets.map(({ branch, cwd }) => (branch ? whyNotRemovable(cwd) : undefined)),
  );
  const [first, ...others] = losses.filter((loss) => loss !== undefined);
  if (!first) return;
  throw new Fault(
    first.code,
    `${[first, ...others].map(({ message }) => message).join(". ")}. Nothing was closed or removed`,
    first,
  );
}

/** Tells an adopted worker that it is released: now or not at all, since nothing sends to it after this. */
async function tellReleased({ crew, run }: Team, member: TeamMember, worker: Worker): Promise<boolean> {
  const line = `[team ${run.name}] You are released from the team. Its protocol no longer applies to you.`;
  const letter = { line, key: "release", midTurn: Boolean(member.mid_turn) };
  const sent = await caught(() => sendMessage(crew, worker, letter, { nowOrNever: true }));
  // If Herdr failed, the text may be in the composer without its Enter. The kill fails, so that a repeat finishes it.
  if (sent instanceof Fault && sent.kind === "tool") throw sent;
  return !(sent instanceof Fault) && sent.state === "delivered";
}

async function dismiss(team: Team, member: TeamMember): Promise<Partial<Killed>> {
  const { crew } = team;
  const worker = workerOf(team, member);
  if (!worker || worker.retired_at) return {};
  const undelivered_messages = dropQueued(crew.ledger, worker) || undefined;
  const told = member.adopted ? await tellReleased(team, member, worker) : undefined;
  return { closed: await retire(crew, worker), told, undelivered_messages };
}

async function settleWorktree(
  { cwd: path, branch }: TeamMember,
  options: KillOptions,
): Promise<Killed["worktree"]> {
  if (!branch || !existsSync(path)) return undefined;
  const counted = await caught(() => git(path, ["rev-list", "--count", "HEAD", "--not", "--remotes"]));
  const trash = options.removeWorktrees ? await removeWorktree(path) : undefined;
  return { path, branch, removed: !existsSync(path), unpushed_commits: Number(counted) || undefined, trash };
}

async function killOne(team: Team, member: TeamMember, options: KillOptions): Promise<Killed> {
  const { crew, run } = team;
  const dismissed = await caught(() => dismiss(team, member));
  if (dismissed instanceof Fault) {
    crew.ledger.transaction(() => {
      crew.ledger.update("team_members", member, {
        lifecycle: "failed",
        error: `its pane was not closed: ${dismissed.message}`,
      });
      crew.ledger.update("team_runs", run, { lifecycle: "active" });
    });
    return { worker: member.name, lifecycle: member.lifecycle, error: dismissed.toJSON() };
  }
  const worktree = await caught(() => settleWorktree(member, options));
  const result = worktree instanceof Fault ? { error: worktree.toJSON() } : { worktree };
  return { worker: member.name, lifecycle: member.lifecycle, ...dismissed, ...result };
}

/** Ends one worker or all of them, and the run with its last worker. Safe to kill and repeat. */
export function killWorkers(team: Team, options: KillOptions): Promise<Killed[]> {
  const { crew, run } = team;
  return withLock(rosterLock(run), async () => {
    const targets = options.worker ? [requireMember(refresh(team), options.worker)] : members(refresh(team));
    await checkKill(team, targets, options);
    // Stored before any pane is closed, so that a running wait does not report these workers as having died.
    crew.ledger.transaction(() => {
      for (const member of targets)
        crew.ledger.update("team_members", member, {
          lifecycle: member.adopted ? "released" : "ended",
          error: null,
        });
      if (members(team).every(isKilled)) crew.ledger.update("team_runs", run, { lifecycle: "ended" });
    });
    logEvent(run, "killed", { workers: targets.map(({ name }) => name) });
    return await Promise.all(targets.map((member) => killOne(team, member, options)));
  });
}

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
