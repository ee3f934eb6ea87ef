import type { Settings } from "../config/settings.ts";
import { checkLaunch } from "../crew/mod.ts";
import { commitOf, git, requireRepository, tryGit } from "../git/git.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import type { Plan } from "./create.ts";
import { loadLaunchers, requireLauncher } from "./launchers.ts";
import type { Spec } from "./spec.ts";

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
