import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Command } from "../../cli/command.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { gitPaths, requireRepository } from "../../git/git.ts";
import { quoteLog } from "../../git/included.ts";
import { provisionHere } from "../../git/provision.ts";
import { removeWorktree } from "../../git/removal.ts";
import { runInWorktree } from "../../git/worktree-commands.ts";
import { awaitJob, forgetJob, type JobKind, jobCommand } from "../../ledger/background-job.ts";
import { caught, Fault } from "../../util/fault.ts";
import { canonical, stateDir } from "../../util/paths.ts";
import { digest } from "../../util/text.ts";
import type { Commands } from "./propose.ts";

const words = v.array(v.string());
const OrderSchema = v.object({ checkout: v.string(), sha: v.string(), setup: words, checks: words });
const StepSchema = v.object({
  /** A check's command. The setup, with all its commands, is one step. */
  check: v.optional(v.string()),
  ms: v.number(),
  /** For a step that failed: how, and the end of its output, masked. */
  problem: v.optional(v.string()),
  output: v.optional(v.string()),
});
const TrialSchema = v.object({
  steps: v.array(StepSchema),
  /** What the commands left that git would offer a worker to commit. */
  litter: words,
});

type Order = v.InferOutput<typeof OrderSchema>;
export type Step = v.InferOutput<typeof StepSchema>;
export type Trial = v.InferOutput<typeof TrialSchema>;

const OUTPUT_CHARACTERS = 1200;

const folderOf = (order: Order): string => stateDir("trials", digest(JSON.stringify(order)));

/** Unlike the gate, it goes on after a check has failed, so that a person can keep the others. */
async function trySteps(
  { checkout, sha, setup, checks }: Order,
  path: string,
  folder: string,
): Promise<Trial> {
  const repository = requireRepository(checkout);
  const timeoutMs = loadRepoSettings(repository.commonDir).checks_timeout_s * 1000;
  const steps: Step[] = [];
  const step = async (
    check: string | undefined,
    run: (log: string) => Promise<string | undefined>,
  ): Promise<void> => {
    const log = join(folder, `${steps.length}.log`);
    rmSync(log, { force: true });
    appendFileSync(log, "", { mode: 0o600 });
    const began = performance.now();
    const problem = await run(log);
    const output = problem && (await quoteLog(log, checkout, OUTPUT_CHARACTERS));
    steps.push({ check, ms: Math.round(performance.now() - began), problem, output });
  };
  await step(undefined, async (log) => {
    const failure = await caught(() => provisionHere(repository, { path, base: sha }, log, setup));
    if (failure instanceof Fault && failure.code !== "setup_failed") throw failure;
    return failure?.message.replace(` in "${path}"`, "");
  });
  if (steps[0]?.problem) return { steps, litter: [] };
  for (const check of checks) {
    await step(check, async (log) => {
      const { exit, timedOut } = await runInWorktree(requireRepository(path), check, log, timeoutMs);
      if (exit !== 0)
        return timedOut ? `It was stopped after ${timeoutMs / 1000} s` : `It failed with exit ${exit}`;
    });
  }
  const changes = await gitPaths(path, ["status", "--porcelain", "--no-renames", "-z"]);
  return { steps, litter: changes.map((entry) => entry.slice(3)) };
}

const TRIAL_JOB: JobKind<Order, Trial> = {
  verb: "run-trial",
  input: OrderSchema,
  output: TrialSchema,
  async run(order, folder) {
    const path = canonical(join(folder, "checkout"));
    const remove = (): Promise<unknown> => removeWorktree(path, { unused: true });
    if (existsSync(path)) await remove();
    return await trySteps(order, path, folder).finally(remove);
  },
};

export const TRIAL_COMMAND: Command = jobCommand(TRIAL_JOB);

/**
 * Runs commands that are not stored yet in a scratch worktree of one commit, as the gate would. The trial is a
 * background job, so it removes that worktree even if the person interrupts this command.
 */
export async function tryCommands(
  checkout: string,
  sha: string,
  { setup, checks }: Commands,
): Promise<Trial> {
  const order = { checkout, sha, setup, checks };
  const folder = folderOf(order);
  const trial = (await awaitJob(TRIAL_JOB, folder, order, Number.POSITIVE_INFINITY)) as Trial;
  forgetJob(folder);
  return trial;
}
