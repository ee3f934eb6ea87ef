import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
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
import { writeWhole } from "../util/files.ts";
import { canonical, stateDir } from "../util/paths.ts";
import { digest } from "../util/text.ts";
import { until } from "../util/until.ts";
import { git, requireRepository } from "./git.ts";
import { quoteLog } from "./included.ts";
import { provisionHere } from "./provision.ts";
import { removeWorktree } from "./removal.ts";
import { identityOf } from "./repository.ts";
import { runInWorktree } from "./worktree-commands.ts";

const OrderSchema = v.object({
  checkout: v.string(),
  sha: v.string(),
  checks: v.array(v.string()),
  timeoutMs: v.number(),
  /** Where a pass is noted, for every commit with the same files. */
  passNote: v.string(),
});
const ResultSchema = v.object({
  state: v.picklist(["passed", "failed"]),
  reason: v.string(),
  /** They failed once, and passed on a second run. */
  flaky: v.optional(v.boolean()),
  /** The end of the log of a failure, masked. */
  log: v.optional(v.string()),
});

type Order = v.InferOutput<typeof OrderSchema>;
type Result = v.InferOutput<typeof ResultSchema>;

/** Where the repository's stored checks stand for one commit. */
export interface Checks extends Omit<Result, "state"> {
  state: Result["state"] | "running" | "not_started";
  /** The commit that they ran on, which may be another with the same files. */
  sha: string;
  /** Their whole log. */
  path: string;
}

/** `again` also starts checks that have failed before. */
export type CheckStart = "never" | "once" | "again";

const LOG_CHARACTERS = 4000;
const CHECKOUT = "checkout-";

const logIn = (folder: string): string => join(folder, "log");

/** Gives what failed, if anything did. */
async function failureIn(
  path: string,
  { checkout, sha, checks, timeoutMs }: Order,
  log: string,
): Promise<string | undefined> {
  const fault = await caught(() => provisionHere(requireRepository(checkout), { path, base: sha }, log));
  if (fault instanceof Fault && fault.code !== "setup_failed") throw fault;
  if (fault) return fault.message;
  const deadline = performance.now() + timeoutMs;
  for (const command of checks) {
    const left = Math.max(1, deadline - performance.now());
    const { exit, timedOut } = await runInWorktree(requireRepository(path), command, log, left);
    const problem = timedOut
      ? `was stopped at the limit of ${timeoutMs / 1000} s`
      : `failed with exit ${exit}`;
    if (exit !== 0) return `\`${command}\` ${problem}`;
  }
  return undefined;
}

/** Removes this run's checkout, and any that an earlier process left when it died. */
async function removeCheckouts(folder: string): Promise<void> {
  for (const name of readdirSync(folder).filter((each) => each.startsWith(CHECKOUT)))
    await caught(() => removeWorktree(join(folder, name), { unused: true }));
}

async function run(order: Order, folder: string): Promise<Result> {
  const log = logIn(folder);
  // Each run has a new checkout: the files that a failed run left must not make the next one pass.
  const runOnce = (nth: number): Promise<string | undefined> => {
    appendFileSync(log, `# Checks of ${order.sha}, run ${nth}\n`, { mode: 0o600 });
    const path = canonical(join(folder, `${CHECKOUT}${process.pid}-${nth}`));
    return failureIn(path, order, log).finally(() => removeCheckouts(folder));
  };
  await removeCheckouts(folder);
  const first = await runOnce(1);
  const second = first && (await runOnce(2));
  if (second) {
    const quoted = await quoteLog(log, order.checkout, LOG_CHARACTERS);
    return { state: "failed", reason: second, log: quoted.replace(/^.*\n(?=# Checks of \w+, run 2$)/ms, "") };
  }
  writeWhole(order.passNote, folder);
  const passed = `${order.checks.map((command) => `\`${command}\``).join(", ")} passed`;
  if (!first) return { state: "passed", reason: passed };
  return {
    state: "passed",
    reason: `A check is flaky: ${first}, and in a second run ${passed}`,
    flaky: true,
  };
}

const CHECKS_JOB: JobKind<Order, Result> = {
  verb: "run-checks",
  input: OrderSchema,
  output: ResultSchema,
  run,
};

/** For every executable that starts checks. */
export const CHECKS_COMMAND: Command = jobCommand(CHECKS_JOB);

/** A pass holds for any commit with the same files. A failure holds for its commit only, whose message may be at fault. */
async function planRun(checkout: string, sha: string): Promise<{ folder: string; order: Order } | undefined> {
  const { top, commonDir } = requireRepository(checkout);
  const { setup, checks, checks_timeout_s: seconds, setup_timeout_s } = loadRepoSettings(commonDir);
  if (checks.length === 0) return undefined;
  const keyOf = (id: string): string =>
    `${id.slice(0, 12)}-${digest(commonDir, id, JSON.stringify([setup, checks, seconds, setup_timeout_s]))}`;
  const passNote = stateDir("checks", `passed-${keyOf(await git(top, ["rev-parse", `${sha}^{tree}`]))}`);
  const passedIn = existsSync(passNote) ? readFileSync(passNote, "utf8") : undefined;
  const folder = passedIn && existsSync(passedIn) ? passedIn : stateDir("checks", keyOf(sha));
  // A run that was begun from another checkout of the repository counts here too.
  const begun = readJob(CHECKS_JOB, folder);
  const stands = begun && (hasJobEnded(begun) || existsSync(begun.input.checkout));
  return {
    folder,
    order: stands ? begun.input : { checkout: top, sha, checks, timeoutMs: seconds * 1000, passNote },
  };
}

/** The result of a finished run. A job that kept dying, as by using up the memory, counts as failed checks. */
function resultIn(folder: string): Result | undefined {
  const { output, fault } = readJob(CHECKS_JOB, folder) ?? {};
  return fault?.code === "job_died" ? { state: "failed", reason: fault.message } : output;
}

/**
 * Looks at the stored checks of a commit, which run in the background, in a clean checkout. Undefined when the
 * repository has none. Checks that could not be run at all throw, once.
 */
export async function checksOf(
  checkout: string,
  sha: string,
  start: CheckStart,
): Promise<Checks | undefined> {
  const plan = await planRun(checkout, sha);
  if (!plan) return undefined;
  const { folder, order } = plan;
  if (start === "again" && resultIn(folder)?.state === "failed") forgetJob(folder);
  if (start !== "never") startJob(CHECKS_JOB, folder, order);
  const place = { sha: order.sha, path: logIn(folder) };
  const starts = readJob(CHECKS_JOB, folder)?.starts;
  if (starts === undefined)
    return { state: "not_started", reason: "The checks have not been started", ...place };
  const reason = `The checks are running${starts > 1 ? " again, because their first process died" : ""}`;
  return {
    ...(resultIn(folder) ?? outputOf(CHECKS_JOB, folder, order) ?? { state: "running", reason }),
    ...place,
  };
}

/** Whether the checks with this log are still running, and still the stored ones. It starts them again if their process has died. */
export function areChecksRunning(log: string): boolean {
  const record = readJob(CHECKS_JOB, dirname(log));
  if (!record || hasJobEnded(record)) return false;
  if (!Bun.deepEquals(record.input.checks, loadRepoSettings(identityOf(record.input.checkout)).checks))
    return false;
  startJob(CHECKS_JOB, dirname(log), record.input);
  return true;
}

/** Sleeps for `ms`, or until the checks with this log have ended. */
export async function pauseForChecks(log: string | undefined, ms: number): Promise<void> {
  if (log) await until(ms, () => hasJobEnded(readJob(CHECKS_JOB, dirname(log))));
  else await Bun.sleep(ms);
}
