import { existsSync } from "node:fs";
import { identityOf } from "../../git/repository.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { caught } from "../../util/fault.ts";
import { DRIVER } from "../driver/tables.ts";
import { currentReport } from "../reports/current.ts";
import { findPushDuring, findPushers } from "../reports/pushers.ts";
import { briefedAttempt, briefText } from "../reports/store.ts";
import { checkoutNamedIn } from "../steps/assignment.ts";
import { GATE } from "./tables.ts";

interface Branch {
  checkout: string;
  branch: string;
}

/** The briefs of a task that was merged say nothing about later work under the same branch name. */
const MERGED_WORK = `SELECT report FROM driver_tasks CROSS JOIN driver_seats
  WHERE task_id = driver_tasks.id AND branch = ?1 AND driver_tasks.state = 'finished' AND merged_sha IS NOT NULL`;
const UNMERGED = `coalesce(report, '') NOT IN (${MERGED_WORK})`;
const DEVELOPER = "%developer%";

/** The briefs for a branch in this repository, newest first. One that names no repository counts for all. */
function attemptsOn(
  ledger: Ledger,
  { checkout, branch }: Branch,
  condition: string,
  role: string,
): Attempt[] {
  const sql = `SELECT * FROM attempts WHERE branch = ?1 AND ${condition} ORDER BY id DESC`;
  const here = identityOf(checkout);
  const isHere = (attempt: Attempt): boolean => {
    const named = checkoutNamedIn(briefText(ledger, attempt));
    return !named || !existsSync(named) || identityOf(named) === here;
  };
  return ledger.use(GATE).use(DRIVER).all<Attempt>(sql, branch, role).filter(isHere);
}

/**
 * Gives a test for the workers that were briefed to develop the branch, or were found to have pushed to it.
 * A worker that was released and enlisted again has a new record, so its terminal and its name count too.
 */
export function authorTest(ledger: Ledger, at: Branch, alsoWorker?: number): (worker: Worker) => boolean {
  const wrote = "(role LIKE ?2 OR id IN (SELECT attempt_id FROM gate_pushers))";
  const briefs = attemptsOn(ledger, at, `${wrote} AND ${UNMERGED}`, DEVELOPER);
  const ids = new Set([...briefs.map(({ worker_id }) => worker_id), alsoWorker ?? null]);
  const authors = [...ids].flatMap((id) => workerById(ledger, id) ?? []);
  return ({ socket, terminal_id, name }) =>
    authors.some(
      (each) => each.socket === socket && (each.terminal_id === terminal_id || each.name === name),
    );
}

/** Looks in git for authors that were briefed in another role. Call it before `authorTest` is relied on. */
export async function findAuthorsInGit(ledger: Ledger, at: Branch, tip: string): Promise<void> {
  const briefs = (test: string): Attempt[] =>
    attemptsOn(ledger, at, `role ${test} ?2 AND ${UNMERGED}`, DEVELOPER).filter(
      (attempt) => briefedAttempt(ledger, attempt).id === attempt.id,
    );
  await findPushers(ledger, tip, briefs("NOT LIKE"), briefs("LIKE"));
}

/**
 * Checks whether a judge pushed to the branch. It runs as the report comes in, while a commit can still be tied to
 * the seat.
 */
export async function noteJudgeReported(ledger: Ledger, checkout: string, attempt: Attempt): Promise<void> {
  const { role, branch } = attempt;
  if (!branch || (role !== "reviewer" && role !== "tester")) return;
  const built = latestOn(ledger, { checkout, branch }, "developer");
  // While a developer is at work, as in phase 1, new commits are expected.
  const wasBuilt =
    built?.report && built.closed_at && built.closed_at <= briefedAttempt(ledger, attempt).opened_at;
  const sha = wasBuilt ? currentReport(ledger, built.report ?? "", built).sha : undefined;
  // A remote that does not answer must not hold the report up. The gate asks it again, and shuts on a moved tip.
  if (sha && sha !== "none") await caught(() => findPushDuring(ledger, checkout, attempt, sha));
}

/** The last brief of one role on a branch. */
export function latestOn(ledger: Ledger, at: Branch, role: string): Attempt | undefined {
  return attemptsOn(ledger, at, "role = ?2", role)[0];
}
