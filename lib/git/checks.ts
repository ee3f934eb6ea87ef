import { appendFileSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Command } from "../cli/command.ts";
import { loadRepoSettings } from "../config/repo.ts";
import {
  forgetJob,
  hasJobEnded,
  type JobKind,
  jobCommand,
  outputOf,
  readJob,
  startJob,
} from "../ledger/background-job.ts";
import { caught, Fault } from "../util/fault.ts";
import { canonical, stateDir } from "../util/paths.ts";
import { digest } from "../util/text.ts";
import { requireRepository } from "./git.ts";
import { quoteLog } from "./included.ts";
import { fetchCommit } from "./origin.ts";
import { provisionHere } from "./provision.ts";
import { removeWorktree } from "./removal.ts";
import { runInWorktree } from "./worktree-commands.ts";

const OrderSchema = v.object({
  checkout: v.string(),
  sha: v.string(),
  checks: v.array(v.string()),
  timeoutMs: v.number(),
});
const ResultSchema = v.object({
  state: v.picklist(["passed", "failed"]),
  reason: v.string(),
  /** The end of the log of a failure, masked. */
  log: v.optional(v.string()),
});

type Order = v.InferOutput<typeof OrderSchema>;
type Result = v.InferOutput<typeof ResultSchema>;

/** Where the repository's stored checks stand for one commit. `path` is their whole log. */
export type Checks = (Result | { state: "running"; reason: string; log?: undefined }) & { path: string };

const LOG_CHARACTERS = 4000;
const CHECKOUT = "checkout-";

const logIn = (folder: string): string => join(folder, "log");

async function check(
  { checkout, sha, checks, timeoutMs }: Order,
  path: string,
  log: string,
): Promise<Result> {
  await fetchCommit(checkout, sha);
  const failure = await caught(() => provisionHere(requireRepository(checkout), { path, base: sha }, log));
  if (failure instanceof Fault && failure.code !== "setup_failed") throw failure;
  if (failure) return { state: "failed", reason: failure.message };
  const deadline = performance.now() + timeoutMs;
  for (const command of checks) {
    const left = Math.max(1, deadline - performance.now());
    const { exit, timedOut } = await runInWorktree(requireRepository(path), command, log, left);
    const problem = timedOut
      ? `was stopped at the limit of ${timeoutMs / 1000} s`
      : `failed with exit ${exit}`;
    if (exit !== 0) return { state: "failed", reason: `\`${command}\` ${problem} on ${sha}` };
  }
  return {
    state: "passed",
    reason: `${checks.map((command) => `\`${command}\``).join(", ")} passed on ${sha}`,
  };
}

/** Removes this run's checkout, and any that an earlier process left when it died. */
async function removeCheckouts(folder: string): Promise<void> {
  for (const name of readdirSync(folder).filter((each) => each.startsWith(CHECKOUT)))
    await caught(() => removeWorktree(join(folder, name), { unused: true }));
}

async function run(order: Order, folder: string): Promise<Result> {
  const log = logIn(folder);
  appendFileSync(log, `# Checks of ${order.sha}\n`, { mode: 0o600 });
  await removeCheckouts(folder);
  const path = canonical(join(folder, `${CHECKOUT}${process.pid}`));
  const result = await check(order, path, log).finally(() => removeCheckouts(folder));
  return result.state === "passed"
    ? result
    : { ...result, log: await quoteLog(log, order.checkout, LOG_CHARACTERS) };
}

const CHECKS_JOB: JobKind<Order, Result> = {
  verb: "run-checks",
  input: OrderSchema,
  output: ResultSchema,
  run,
};

/** For every executable that starts checks. */
export const CHECKS_COMMAND: Command = jobCommand(CHECKS_JOB);

/** One run for each commit and each set of commands. Undefined when the repository names no checks. */
function planRun(checkout: string, sha: string): { folder: string; order: Order } | undefined {
  const { top, commonDir } = requireRepository(checkout);
  const { setup, checks, checks_timeout_s: seconds, setup_timeout_s } = loadRepoSettings(commonDir);
  if (checks.length === 0) return undefined;
  const key = digest(commonDir, sha, JSON.stringify([setup, checks, seconds, setup_timeout_s]));
  const folder = stateDir("checks", `${sha.slice(0, 12)}-${key}`);
  // A run that was begun from another checkout of the repository counts here too.
  const begun = readJob(CHECKS_JOB, folder)?.input;
  const order =
    begun && existsSync(begun.checkout) ? begun : { checkout: top, sha, checks, timeoutMs: seconds * 1000 };
  return { folder, order };
}

/** Checks that kill their own process again and again, as by using up the memory, have failed. */
function resultIn(folder: string): Result | undefined {
  const { output, fault } = readJob(CHECKS_JOB, folder) ?? {};
  return fault?.code === "job_died" ? { state: "failed", reason: fault.message } : output;
}

/** Starts the checks of a commit in the background, unless they are running or have a result. `again` drops a failure. */
export function startChecks(checkout: string, sha: string, again = false): void {
  const plan = planRun(checkout, sha);
  if (!plan) return;
  if (again && resultIn(plan.folder)?.state === "failed") forgetJob(plan.folder);
  startJob(CHECKS_JOB, plan.folder, plan.order);
}

export function haveChecksEnded(checkout: string, sha: string): boolean {
  const plan = planRun(checkout, sha);
  return !plan || hasJobEnded(readJob(CHECKS_JOB, plan.folder));
}

/** Undefined until they have been started. Checks that could not be run at all throw, once. */
export function checksOf(checkout: string, sha: string): Checks | undefined {
  const plan = planRun(checkout, sha);
  const record = plan && readJob(CHECKS_JOB, plan.folder);
  if (!plan || !record) return undefined;
  const again = record.starts > 1 ? " again, because their first process died" : "";
  const running = { state: "running", reason: `The checks of ${sha} are running${again}` } as const;
  return {
    ...(resultIn(plan.folder) ?? outputOf(CHECKS_JOB, plan.folder, plan.order) ?? running),
    path: logIn(plan.folder),
  };
}
