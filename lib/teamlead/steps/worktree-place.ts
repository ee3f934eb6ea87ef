import { homedir } from "node:os";
import { join } from "node:path";
import { Fault } from "../../util/fault.ts";
import { canonical, isWithin } from "../../util/paths.ts";

const BRANCH_NAME = /^[a-z]+(?:\/[a-z0-9]+(?:-[a-z0-9]+)*|-\d+)$/;

export function worktreeRoot(): string {
  return canonical(process.env.WORKTREE_ROOT || join(homedir(), ".worktrees"));
}

export function checkBranchName(branch: string): void {
  if (BRANCH_NAME.test(branch)) return;
  throw new Fault("bad_branch", `"${branch}" is not a branch name that a round may use`, {
    next: "Use <type>/<words-with-hyphens>, such as fix/round-totals, or <type>-<number>, all in lower case",
  });
}

/** The canonical path, so that neither `..` nor a symlink leads out of the root. */
export function placeInRoot(given: string): string {
  const root = worktreeRoot();
  const path = canonical(given);
  if (path !== root && isWithin(root, path)) return path;
  const spelled = path === given ? `"${given}"` : `"${given}", which is "${path}",`;
  throw new Fault("outside_root", `${spelled} is not below the worktree root "${root}"`, {
    next: `Use a path such as "${join(root, "NAME")}", or set WORKTREE_ROOT`,
  });
}
