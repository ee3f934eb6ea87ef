import { existsSync, mkdirSync } from "node:fs";
import { loadRepoSettings } from "../../config/repo.ts";
import { requireRepository } from "../../git/git.ts";
import { tryLock } from "../../ledger/lock.ts";
import { Fault } from "../../util/fault.ts";
import { endOfLog } from "../../util/logged.ts";
import { stateDir } from "../../util/paths.ts";
import { redact } from "../../util/redact.ts";
import { selfLine } from "../../util/shell.ts";
import { digest, plain } from "../../util/text.ts";
import { type CheckRun, lockOf, logIn, readRun, writeRun } from "./check-run.ts";
import type { Condition } from "./decision.ts";

export const RUNNER_VERB = "run-checks";

/** Checks that kill their runner this often have failed. */
const MAX_STARTS = 2;
const LOG_BYTES = 4000;

/** One run for each commit and each set of commands. Undefined when the repository names no checks. */
function planRun(checkout: string, sha: string): { folder: string; fresh: CheckRun } | undefined {
  const { top, commonDir } = requireRepository(checkout);
  const { setup, checks, checks_timeout_s: seconds, setup_timeout_s } = loadRepoSettings(commonDir);
  if (checks.length === 0) return undefined;
  const key = digest(commonDir, sha, JSON.stringify([setup, checks, seconds, setup_timeout_s]));
  const fresh = { checkout: top, sha, checks, timeoutMs: seconds * 1000, starts: 0 };
  return { folder: stateDir("checks", `${sha.slice(0, 12)}-${key}`), fresh };
}

function spawnRunner(folder: string): void {
  // A repository's tests must reach neither the lead's Herdr nor the lead's own git folder.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(?:HERDR_|GIT_(?:DIR|WORK_TREE|INDEX_FILE)$)/.test(name),
  );
  const env = Object.fromEntries(inherited);
  Bun.spawn([process.execPath, RUNNER_VERB, folder], {
    cwd: folder,
    env,
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
}

/** Starts the checks of a commit, unless they are running or have a result. `again` drops a failure. */
export function startChecks(checkout: string, sha: string, again = false): void {
  const plan = planRun(checkout, sha);
  const release = plan && tryLock(lockOf(plan.folder));
  if (!plan || !release) return;
  const { folder, fresh } = plan;
  try {
    const found = readRun(folder);
    const run = !found || (again && found.result?.state === "failed") ? fresh : found;
    if (run.result) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const result = {
      state: "failed",
      reason: `The process that runs the checks of ${sha} died ${run.starts} times`,
    } as const;
    writeRun(folder, run.starts < MAX_STARTS ? { ...run, checkout: fresh.checkout } : { ...run, result });
    if (run.starts >= MAX_STARTS) return;
  } finally {
    release();
  }
  spawnRunner(folder);
}

export function haveChecksEnded(checkout: string, sha: string): boolean {
  const plan = planRun(checkout, sha);
  return !plan || readRun(plan.folder)?.result !== undefined;
}

/** A run that broke is told once and forgotten, so that repeating the command runs it again. */
function brokenFault(folder: string, fresh: CheckRun, reason: string): Fault {
  const release = tryLock(lockOf(folder));
  if (release) writeRun(folder, fresh);
  release?.();
  return new Fault("checks_error", `The checks could not be run: ${reason}`, {
    kind: "tool",
    next: "Put that right, then repeat the command",
  });
}

export async function checksCondition(checkout: string, sha: string): Promise<Condition> {
  const name = "checks";
  const plan = planRun(checkout, sha);
  if (!plan) {
    const names = selfLine("repo", checkout, "--check", "COMMAND");
    return {
      name,
      state: "skipped",
      reason: `No checks are named, so the gate ran none. Name them with: ${names}`,
    };
  }
  const run = readRun(plan.folder);
  if (!run) return { name, state: "skipped", reason: "They run once nothing else keeps the gate shut" };
  const path = logIn(plan.folder);
  const { state, reason } = run.result ?? {};
  if (!reason) {
    const again = run.starts > 1 ? " again, because their first runner died" : "";
    return { name, state: "pending", reason: `The checks of ${sha} are running${again}`, path };
  }
  if (state === "broken") throw brokenFault(plan.folder, plan.fresh, reason);
  if (state === "passed") return { name, state: "met", reason, path };
  const log = existsSync(path) ? redact(plain(await endOfLog(path, LOG_BYTES))).trim() : undefined;
  return { name, state: "unmet", reason, path, log };
}
