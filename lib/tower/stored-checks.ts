import { loadRepoSettings } from "../config/repo.ts";
import { type Checks, checksOf, pauseForChecks } from "../git/checks.ts";
import { repositoryAt } from "../git/repository.ts";
import { commitOfFiles } from "../git/unfinished.ts";
import { awakeClock } from "../util/awake-clock.ts";
import type { TowerRun } from "./tables.ts";

const LOOK_MS = 3000;

/** Runs the repository's stored checks on the run's files as they are now, committed or not. */
export async function runStoredChecks(
  { top }: TowerRun,
  timeoutMs: number,
  again: boolean,
): Promise<Checks | undefined> {
  const repository = repositoryAt(top);
  if (!repository || loadRepoSettings(repository.commonDir).checks.length === 0) return undefined;
  const sha = await commitOfFiles(repository);
  const clock = awakeClock(2 * LOOK_MS);
  let checks = await checksOf(top, sha, again ? "again" : "once");
  while (checks?.state === "running" && clock() < timeoutMs) {
    await pauseForChecks(checks.path, Math.min(LOOK_MS, timeoutMs - clock()));
    checks = await checksOf(top, sha, "once");
  }
  return checks;
}
