import { existsSync } from "node:fs";
import { type Program, script } from "../../cli/command.ts";
import { defaulted, duration, optional, positional, text, toggle } from "../../cli/options.ts";
import { commitOf, requireRepository } from "../../git/git.ts";
import { defaultBase, fetchBranches, fetchOrigin, hasRemote, originUrl } from "../../git/origin.ts";
import { provision, SETUP_COMMAND } from "../../git/provision.ts";
import { caught, Fault } from "../../util/fault.ts";
import { DEFAULT_WAIT } from "../../verbs/flags.ts";
import { STEP_EXITS } from "../lead.ts";
import { checkBranchName, placeInRoot } from "./worktree-place.ts";

/** The pushed tip; or, for a branch that was never pushed or a SHA, the name itself. */
async function tipOf(top: string, branch: string): Promise<string> {
  return (await commitOf(top, `refs/remotes/origin/${branch}`)) ? `origin/${branch}` : branch;
}

/** Fetches the branch and the base, where there is a remote, and gives the base. */
async function fetchedBase(
  top: string,
  branch: string,
  given: string | undefined,
  detach: boolean,
): Promise<string> {
  if (!(await hasRemote(top))) return given ?? (detach ? branch : await defaultBase(top));
  await originUrl(top);
  // The base may be any commit, on any branch.
  if (given) await fetchOrigin(top);
  const named = given ?? (detach ? undefined : await defaultBase(top));
  await fetchBranches(top, [branch, ...(named?.match(/(?<=^origin\/).+/) ?? [])]);
  return named ?? (await tipOf(top, branch));
}

const PROVISION = script({
  name: "provision-worktree.sh",
  summary: "Make the worktree that a brief names, and run the repository's setup in it.",
  options: {
    "shared-checkout": positional(text("DIR", "The checkout to branch from")),
    branch: positional(text("BRANCH", "<type>/<words-with-hyphens> or <type>-<number>")),
    "worktree-path": positional(text("DIR", "Below $WORKTREE_ROOT (default: ~/.worktrees)")),
    "base-ref": positional(
      optional(text("REF", "Where a new branch starts (default: origin's default branch)")),
    ),
    detach: toggle("Check out no branch, but the commit <base-ref> (default: the branch's pushed tip)"),
    timeout: defaulted(duration("s", "How long to wait for the checkout and the setup"), DEFAULT_WAIT),
  },
  notes:
    "A branch that exists is never reset.\nExit 0: created, attached or already-provisioned. 1: a bad name, path or ref. 2: git or the setup failed, or the path holds something else. 4: it is still being set up; repeat the command.",
  exits: STEP_EXITS,
  async run(flags) {
    const { "shared-checkout": checkout, branch, detach } = flags;
    if (!detach) checkBranchName(branch);
    const path = placeInRoot(flags["worktree-path"]);
    if (!existsSync(checkout)) {
      throw new Fault("not_a_repository", `"${checkout}" does not exist`, {
        next: "Give the path of a git checkout",
      });
    }
    const repository = requireRepository(checkout);
    const { top } = repository;
    const base = await fetchedBase(top, branch, flags["base-ref"], detach);
    const plan = { path, branch: detach ? undefined : branch, base };
    const state = await caught(() => provision(repository, plan, flags.timeout));
    if (state instanceof Fault) return { fault: state, exit: state.code === "setup_running" ? 4 : undefined };
    const sha = await commitOf(path, "HEAD");
    return { json: { path, branch, base_ref: base, state, detached: detach, sha } };
  },
});

export const PROVISION_WORKTREE: Program = { ...PROVISION, commands: [SETUP_COMMAND, ...PROVISION.commands] };
