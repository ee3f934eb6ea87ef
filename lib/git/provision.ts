import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Command } from "../cli/command.ts";
import { loadRepoSettings } from "../config/repo.ts";
import { awaitJob, forgetJob, type JobKind, jobCommand, readJob } from "../ledger/background-job.ts";
import { Fault } from "../util/fault.ts";
import { modifiedAt, writeWhole } from "../util/files.ts";
import { warn } from "../util/output.ts";
import { stateDir } from "../util/paths.ts";
import { digest } from "../util/text.ts";
import { CHECKOUT_MS, git, requireRepository, withWorktrees } from "./git.ts";
import { copyIncluded, quoteLog } from "./included.ts";
import { isCheckedOut, type Repository, repositoryAt } from "./repository.ts";
import { recordingSetup } from "./untracked.ts";
import { addWorktree, PROVISIONED, type Provisioned, type WorktreePlan } from "./worktree.ts";
import { asEndable, endOurProcesses, runInWorktree } from "./worktree-commands.ts";

interface SetupOptions {
  /** Run after the repository's own setup. */
  setup?: string[];
  /** For each command. */
  timeoutMs?: number;
  log?: string;
}

const OrderSchema = v.object({
  checkout: v.string(),
  path: v.string(),
  branch: v.optional(v.string()),
  base: v.string(),
  setup: v.array(v.string()),
  timeoutMs: v.number(),
  log: v.string(),
});
const MadeSchema = v.object({ state: v.picklist(PROVISIONED), warnings: v.array(v.string()) });

type Order = v.InferOutput<typeof OrderSchema>;
type Made = v.InferOutput<typeof MadeSchema>;

const LOG_CHARACTERS = 2000;
const CHECK_OUT = "git reset --quiet --hard --no-recurse-submodules";
/** Without `--init`, git takes only the submodules that the person has initialised. */
const SUBMODULES =
  "git submodule --quiet update && git submodule --quiet foreach 'git submodule --quiet update --init --recursive'";

const readyMarker = ({ gitDir }: Repository): string => join(gitDir, "drover-ready");
const jobFolder = (path: string): string => stateDir("setups", digest(path));

async function runStep(
  order: Order,
  worktree: Repository,
  command: string,
  timeoutMs: number,
): Promise<void> {
  const { path, log } = order;
  const { exit, timedOut } = await runInWorktree(worktree, command, log, timeoutMs);
  if (exit === 0) return;
  const problem = timedOut ? `was stopped after ${timeoutMs / 1000} s` : `failed with exit ${exit}`;
  throw new Fault("setup_failed", `The setup command \`${command}\` ${problem} in "${path}"`, {
    kind: "tool",
    next: `Read "${log}", put the cause right and repeat the command`,
    details: { log, output: await quoteLog(log, order.checkout, LOG_CHARACTERS) },
  });
}

/** Checks the files out, copies the included ones and runs the setup. Gives what went wrong without stopping it. */
async function setUp(order: Order, worktree: Repository): Promise<string[]> {
  const { log, path } = order;
  const succeeds = async (command: string): Promise<boolean> =>
    (await runInWorktree(worktree, command, log, CHECKOUT_MS)).exit === 0;
  if (!isCheckedOut(worktree)) {
    rmSync(join(worktree.gitDir, "index.lock"), { force: true });
    await runStep(order, worktree, CHECK_OUT, CHECKOUT_MS);
  }
  const commit = await git(path, ["rev-parse", "HEAD"]);
  const hook = `git hook run --ignore-missing post-checkout -- ${"0".repeat(commit.length)} ${commit} 1`;
  return await recordingSetup(worktree, commit, async () => {
    const hasSubmodules = !existsSync(join(path, ".gitmodules")) || (await succeeds(SUBMODULES));
    const leftOut = await copyIncluded(order.checkout, worktree);
    const hookPassed = await succeeds(hook);
    for (const command of order.setup) await runStep(order, worktree, command, order.timeoutMs);
    // The hook may have needed what the setup installs.
    const hookFailed = !hookPassed && (order.setup.length === 0 || !(await succeeds(hook)));
    return [
      !hasSubmodules && `The submodules of "${path}" could not be checked out; see "${log}"`,
      hookFailed && `The post-checkout hook failed in "${path}"; see "${log}"`,
      leftOut.length > 0 &&
        `Not copied to "${path}", where git would stage them: ${leftOut.slice(0, 10).join(", ")}`,
    ].flatMap((warning) => warning || []);
  });
}

async function make(order: Order): Promise<Made> {
  const repository = requireRepository(order.checkout);
  const state = await withWorktrees(repository, () => addWorktree(repository, order));
  const worktree = requireRepository(order.path);
  if (existsSync(readyMarker(worktree))) return { state, warnings: [] };
  // An earlier start may have died and left its step running.
  await endOurProcesses(worktree);
  const warnings = await asEndable(worktree, () => setUp(order, worktree));
  for (const warning of warnings) appendFileSync(order.log, `# ${warning}\n`);
  writeWhole(readyMarker(worktree), "");
  return { state, warnings };
}

function orderFor(repository: Repository, plan: WorktreePlan, options: SetupOptions): Order {
  const settings = loadRepoSettings(repository.commonDir);
  return {
    ...plan,
    checkout: repository.top,
    setup: [...new Set([...settings.setup, ...(options.setup ?? [])])],
    timeoutMs: options.timeoutMs ?? settings.setup_timeout_s * 1000,
    log: options.log ?? join(jobFolder(plan.path), "log"),
  };
}

const SETUP_JOB: JobKind<Order, Made> = {
  verb: "run-setup",
  input: OrderSchema,
  output: MadeSchema,
  run: make,
};

/** For every executable that calls `provision`. */
export const SETUP_COMMAND: Command = jobCommand(SETUP_JOB);

/** When Drover finished setting a worktree up. Undefined for a folder that it did not make. */
export function provisionedAt(path: string): number | undefined {
  const worktree = repositoryAt(path);
  return worktree?.top === path ? modifiedAt(readyMarker(worktree)) : undefined;
}

/** For a worktree that is gone, so that the next one at its path starts afresh. */
export function forgetSetup(path: string): void {
  rmSync(jobFolder(path), { recursive: true, force: true });
}

/** As `provision`, for a caller that is a background job itself. `setup` stands in for the stored commands. */
export async function provisionHere(
  repository: Repository,
  plan: WorktreePlan,
  log: string,
  setup?: string[],
): Promise<void> {
  const order = orderFor(repository, plan, { log });
  await make({ ...order, setup: setup ?? order.setup });
}

/**
 * Makes a worktree that is ready to work in, once, in the background. After `patienceMs` it throws
 * `setup_running`, and a repeat goes on waiting. `plan.path` is canonical.
 */
export async function provision(
  repository: Repository,
  plan: WorktreePlan,
  patienceMs: number,
  options: SetupOptions = {},
): Promise<Provisioned> {
  const order = orderFor(repository, plan, options);
  const folder = jobFolder(plan.path);
  const there = repositoryAt(plan.path);
  const isReady = there?.top === plan.path && existsSync(readyMarker(there)) && !readJob(SETUP_JOB, folder);
  const made = isReady ? await make(order) : await awaitJob(SETUP_JOB, folder, order, patienceMs);
  if (!made) {
    throw new Fault("setup_running", `The worktree "${plan.path}" is still being set up`, {
      next: "Repeat the command. The setup goes on meanwhile, and runs only once",
      details: { log: order.log },
    });
  }
  forgetJob(folder);
  // The output of a job that nobody collected may be about a worktree that has since been deleted.
  if (!existsSync(plan.path)) return await provision(repository, plan, patienceMs, options);
  for (const warning of made.warnings) warn(warning);
  return made.state;
}
