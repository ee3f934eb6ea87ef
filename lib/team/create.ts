import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { type Brief, type Crew, checkLaunch } from "../crew/mod.ts";
import { commitOf, git, requireRepository, tryGit } from "../git/git.ts";
import type { Pane } from "../herdr/schemas.ts";
import { Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { selfLine } from "../util/shell.ts";
import { digest } from "../util/text.ts";
import { briefOf, composeBrief, protocolFor } from "./briefs.ts";
import { briefPath, inboxOf, logEvent, protocolPath, runsFolder } from "./folders.ts";
import { godRecord } from "./god.ts";
import { type Launcher, loadLaunchers, requireLauncher } from "./launchers.ts";
import type { Spec, WorkerSpec } from "./spec.ts";
import type { TeamMember, TeamRun } from "./tables.ts";
import type { Team } from "./team.ts";

/** Finds each worker's launcher, and refuses one that cannot start. */
export function planTeam(settings: Settings, spec: Spec): Plan {
  const launchers = loadLaunchers();
  const workers = spec.workers.map((worker) => {
    const launcher = requireLauncher(launchers, worker.agent);
    checkLaunch(settings, launcher.kind, { ...worker, command: launcher.command });
    return { ...worker, launcher };
  });
  return { ...spec, workers };
}

async function checkBranch(top: string, branch: string, worktrees: string[]): Promise<void> {
  const { stdout } = await tryGit(top, ["check-ref-format", "--branch", branch]);
  if (stdout.trim() !== branch) {
    throw new Fault("spec_error", `"${branch}" is not a valid branch name`, {
      next: "Correct the team spec and repeat the command",
    });
  }
  const holder = worktrees.find((entry) => entry.split("\n").includes(`branch refs/heads/${branch}`));
  const path = holder?.split("\n")[0]?.replace("worktree ", "");
  if (!path) return;
  const removal =
    holder === worktrees[0] ? "" : `, or remove that worktree: ${selfLine("remove-worktree", path)}`;
  throw new Fault("branch_in_use", `The branch "${branch}" is checked out in "${path}"`, {
    next: `Give the worker another branch${removal}`,
  });
}

/** Refuses branches that git would, before anything is made. Gives the commit that new ones start from, and those that are not new. */
export async function checkBranches({ cwd, workers }: Plan): Promise<Pick<Plan, "base" | "oldBranches">> {
  const branches = workers.flatMap(({ branch }) => branch ?? []);
  if (branches.length === 0) return {};
  const { top } = requireRepository(cwd);
  const [base, listed, refs] = await Promise.all([
    commitOf(top, "HEAD"),
    git(top, ["worktree", "list", "--porcelain"]),
    git(top, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin"]),
  ]);
  await Promise.all(branches.map((branch) => checkBranch(top, branch, listed.split("\n\n"))));
  const existing = refs.replace(/^refs\/(?:heads|remotes\/origin)\//gm, "").split("\n");
  if (base) return { base, oldBranches: branches.filter((branch) => existing.includes(branch)) };
  throw new Fault("no_commit", `"${top}" has no commit to make worktrees from`, {
    next: "Make a first commit",
  });
}

/** A worker that is about to join, with its launcher found. `cwd` is set for one that is adopted. */
export type PlannedWorker = WorkerSpec & { launcher: Launcher; cwd?: string };
export type Plan = Omit<Spec, "workers"> & {
  workers: PlannedWorker[];
  base?: string;
  oldBranches?: string[];
};

/** A digest that tells whether two spawns are of one team. It ignores the setup, so that can be corrected and resumed. */
export function digestOf({ topology, workers }: Plan): string {
  return digest(topology, JSON.stringify(workers));
}

/** Two runs that start in one millisecond still get a folder each. */
function newRunFolder(name: string): string {
  for (let stamp = Date.now(); ; stamp++) {
    const dir = join(runsFolder(), `${name}-${stamp}`);
    if (mkdirSync(dir, { recursive: true, mode: 0o700 })) return dir;
  }
}

/** Writes the worker's protocol and brief, then records it. */
export function addMember(
  { crew, run }: Team,
  planned: PlannedWorker,
  peers: string[],
  oldBranches: string[] = [],
): TeamMember {
  const { name, agent, role, task = null, branch = null, launcher, model, effort, args } = planned;
  const cwd = planned.cwd ?? (branch ? join(run.dir, "worktrees", name) : run.cwd);
  const facts = { name, agent, role, task, branch, cwd };
  const opening = [`You are ${name}, a worker in team ${run.name}.`];
  if (!launcher.readsAgentsMd) opening.push("Read the AGENTS.md of your directory first, if it has one.");
  if (branch && oldBranches.includes(branch))
    opening.push(`Your branch, ${branch}, is not new: look at what it holds before you begin.`);
  writeWhole(protocolPath(run, name), protocolFor(run, facts, peers));
  writeWhole(briefPath(run, name), composeBrief(run, facts, planned.brief, opening));
  return crew.ledger.insert<TeamMember>("team_members", {
    ...facts,
    run_id: run.id,
    kind: launcher.kind,
    launch: JSON.stringify({ command: launcher.command, model, effort, args }),
    mid_turn: Number(launcher.midTurn),
    adopted: Number(planned.cwd !== undefined),
    taskless: Number(Boolean(planned.taskless)),
    lifecycle: "pending",
  });
}

export function firstBrief(run: TeamRun, member: TeamMember): Brief {
  const path = briefPath(run, member.name);
  return briefOf(run, member, path, readFileSync(path, "utf8"), "You have joined a team.");
}

export function setupOf({ setup, setup_timeout }: Plan): Pick<TeamRun, "setup" | "setup_timeout_ms"> {
  return { setup: JSON.stringify(setup), setup_timeout_ms: setup_timeout ?? null };
}

/** Records a run with all of its workers pending. `crew.lead` is the god. */
export function createRun(crew: Crew, plan: Plan, god: Pane): Team {
  const { name, topology, cwd, base, workers } = plan;
  const dir = newRunFolder(name);
  mkdirSync(inboxOf({ dir }));
  const team = crew.ledger.transaction(() => {
    const run = crew.ledger.insert<TeamRun>("team_runs", {
      dir,
      name,
      topology,
      cwd,
      base,
      ...setupOf(plan),
      socket: crew.herdr.socket,
      print: digestOf(plan),
      god_pane: crew.lead,
      god_id: godRecord(crew, dir, god),
      lifecycle: "active",
      created_at: Date.now(),
    });
    const names = workers.map((worker) => worker.name);
    for (const planned of workers) addMember({ crew, run }, planned, names, plan.oldBranches);
    return { crew, run };
  });
  logEvent(team.run, "created");
  return team;
}
