import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { requireRepository, tryGit, withWorktrees } from "../../git/git.ts";
import { fetchCommit } from "../../git/origin.ts";
import { provision } from "../../git/provision.ts";
import { withLock } from "../../ledger/lock.ts";
import { caught, Fault } from "../../util/fault.ts";
import { runLogged } from "../../util/logged.ts";
import { canonical } from "../../util/paths.ts";
import { type CheckRun, lockOf, logIn, readRun, writeRun } from "./check-run.ts";

type Result = NonNullable<CheckRun["result"]>;

/** Longer than a gate holds the lock to look. Whoever holds it for longer is another runner. */
const PATIENCE_MS = 10_000;
const CHECKOUT = "checkout-";

async function check(
  { checkout, sha, checks, timeoutMs }: CheckRun,
  path: string,
  log: string,
): Promise<Result> {
  await fetchCommit(checkout, sha);
  await provision(requireRepository(checkout), { path, branch: undefined, base: sha }, { log });
  const deadline = performance.now() + timeoutMs;
  for (const command of checks) {
    const { exit, timedOut } = await runLogged(command, path, log, Math.max(1, deadline - performance.now()));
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

/** Nobody works in these checkouts, so whatever they hold can go, a dead runner's half-made one included. */
async function discard({ checkout }: CheckRun, folder: string): Promise<void> {
  for (const name of readdirSync(folder).filter((each) => each.startsWith(CHECKOUT))) {
    await withWorktrees(requireRepository(checkout), () =>
      tryGit(checkout, ["worktree", "remove", "-f", "-f", join(folder, name)]),
    );
  }
}

/** The detached process: runs the checks that `folder` describes, unless they have a result. */
export function runChecks(folder: string): Promise<void> {
  const job = async (): Promise<void> => {
    const found = readRun(folder);
    if (!found || found.result) return;
    const run = { ...found, starts: found.starts + 1 };
    writeRun(folder, run);
    const log = logIn(folder);
    appendFileSync(log, `# Checks of ${run.sha}, start ${run.starts}\n`, { mode: 0o600 });
    // What a dead runner started may still be writing to its checkout, so each start has its own.
    const path = canonical(join(folder, `${CHECKOUT}${process.pid}`));
    const ended = await caught(async () => {
      await discard(run, folder);
      return await check(run, path, log);
    });
    await caught(() => discard(run, folder));
    const result: Result =
      ended instanceof Fault
        ? { state: ended.code === "setup_failed" ? "failed" : "broken", reason: ended.message }
        : ended;
    writeRun(folder, { ...run, result });
  };
  return withLock(lockOf(folder), job, PATIENCE_MS);
}
