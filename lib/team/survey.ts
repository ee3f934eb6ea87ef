import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt } from "../agents/rows.ts";
import { canonical, isWithin } from "../cli/paths.ts";
import { look, lookAtAll, type Sight } from "../crew/look.ts";
import { obstacle } from "../crew/obstacle.ts";
import { QUIET_MS, SETTLE_MS } from "../crew/outcome.ts";
import { isAtRest } from "../crew/status.ts";
import { type Standing, type Subject, Tracker } from "../crew/tracker.ts";
import { watch } from "../crew/watch.ts";
import { repositoryAt } from "../git/repository.ts";
import { closeAttempt } from "../ledger/attempts.ts";
import { deliveryOf, latestDelivery } from "../ledger/deliveries.ts";
import { tryLock } from "../ledger/lock.ts";
import { inDoubtFor, type Message, queuedFor } from "../ledger/messages.ts";
import { SEAL } from "./briefs.ts";
import { logEvent, reportPath } from "./folders.ts";
import { attemptOf, currentReport } from "./reports.ts";
import type { Row } from "./row.ts";
import type { Member } from "./tables.ts";
import { members, rosterLock, type Team, workerOf } from "./team.ts";

export function subjectsOf(team: Team): Subject[] {
  return members(team).flatMap((member) => {
    const worker = member.lifecycle === "running" && workerOf(team, member);
    const report = { path: reportPath(team.run, member.name), seal: SEAL };
    return worker ? { worker, attempt: attemptOf(team, member), report, owesReport: true } : [];
  });
}

/** Reads git's own file, because a wait asks at every look. A rebase detaches HEAD only for a while. */
function strayBranch({ cwd, branch }: Member): string | undefined {
  const repository = repositoryAt(cwd);
  if (repository?.top !== cwd || !existsSync(join(repository.gitDir, "HEAD"))) return "no worktree";
  if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(repository.gitDir, name))))
    return undefined;
  const found = /^ref: refs\/heads\/(.*)/.exec(readFileSync(join(repository.gitDir, "HEAD"), "utf8"))?.[1];
  return found === branch ? undefined : (found ?? "a detached HEAD");
}

function strayFolder({ cwd }: Member, { pane }: Sight): string | undefined {
  const found = pane.foreground_cwd ?? pane.cwd;
  return found && !isWithin(cwd, canonical(found)) ? found : undefined;
}

function isBeingSpawned({ run }: Team): boolean {
  const release = tryLock(rosterLock(run));
  release?.();
  return !release;
}

function dialogOf({ outcome, sight }: Standing): string | undefined {
  if (sight?.status !== "blocked") return undefined;
  return (
    sight.view.dialog ??
    (outcome === "blocked" || sight.view.composer === null ? excerpt(sight.view.lines) : undefined)
  );
}

function rowOf(team: Team, member: Member, standing: Standing | undefined): Row {
  const { crew, run } = team;
  const { ledger } = crew;
  const { sight, outcome } = standing ?? {};
  const worker = standing?.worker ?? workerOf(team, member);
  const attempt = attemptOf(team, member);
  const file = currentReport(run, member, attempt);
  const isAccepted = attempt?.state === "completed" && (file?.modifiedAt ?? 0) <= (attempt.closed_at ?? 0);
  const ready = Boolean(
    file && (file.sealed || isAccepted || outcome === "unsealed" || outcome === "complete"),
  );
  if (ready) closeAttempt(ledger, attempt, "completed");
  const dialog = standing && dialogOf(standing);
  if (sight)
    ledger.update("team_members", member, { blocked_at: dialog ? (member.blocked_at ?? Date.now()) : null });
  const [next, ...behind] = worker && member.lifecycle === "running" ? queuedFor(ledger, worker) : [];
  const stillMatters = ({ attempt_id }: Message): boolean =>
    !attempt_id || (attempt_id === attempt?.id && !file);
  const atRest = Boolean(sight && isAtRest(sight.status) && !sight.view.background);
  return {
    member,
    worker,
    attempt,
    sight,
    outcome,
    file,
    ready,
    read: Boolean(file && member.read_mark !== null && file.modifiedAt <= member.read_mark),
    dialog,
    limit: sight && !sight.view.working ? (sight.view.limit ?? undefined) : undefined,
    atRest,
    queued: next ? behind.length + 1 : 0,
    heldUp: sight && next && atRest ? obstacle(sight, { line: next.line }) : undefined,
    lastDelivery: worker && latestDelivery(ledger, worker)?.id,
    inDoubt: worker && member.lifecycle === "running" ? inDoubtFor(ledger, worker).filter(stillMatters) : [],
    taskless: Boolean(member.taskless) && !file,
    unconfirmed: Boolean(attempt && !ready && deliveryOf(ledger, attempt)?.state === "unconfirmed"),
    abandoned: member.lifecycle === "pending" && !isBeingSpawned(team),
    strayFolder: sight && strayFolder(member, sight),
    strayBranch: sight && member.branch ? strayBranch(member) : undefined,
  };
}

/** One row for each worker, from the ledger, the run's folder and what a look has shown. It calls no Herdr. */
export function rowsOf(team: Team, standings: Standing[]): Row[] {
  return members(team).map((member) => {
    const standing =
      member.lifecycle === "running"
        ? standings.find(({ worker }) => worker.id === member.worker_id)
        : undefined;
    return rowOf(team, member, standing);
  });
}

/** Records each worker that a look did not find. A kill that is under way has recorded its own already. */
export async function buryDead(
  { crew, run }: Team,
  standings: Pick<Standing, "worker" | "sight">[],
): Promise<void> {
  const burials = standings.map(async ({ worker, sight }) => {
    if (sight) return;
    const pane = await crew.herdr.findPane(worker.pane_id);
    const lifecycle = pane?.terminal_id === worker.terminal_id ? "failed" : "orphaned";
    const sql =
      "UPDATE team_members SET lifecycle = ? WHERE run_id = ? AND worker_id = ? AND lifecycle = 'running' RETURNING name";
    const buried = crew.ledger.get<Pick<Member, "name">>(sql, lifecycle, run.id, worker.id);
    if (buried) logEvent(run, lifecycle, { worker: buried.name });
  });
  await Promise.all(burials);
}

/** Checks each running worker's process, which shows a death that Herdr has yet to notice. */
export async function rollCall(team: Team): Promise<void> {
  const looks = subjectsOf(team).map(async ({ worker }) => ({
    worker,
    sight: await look(team.crew, worker),
  }));
  await buryDead(team, await Promise.all(looks));
}

/** An unsealed report counts only once its writer has been seen at rest for a moment. */
function needsLongerLook({ outcome, file }: Standing): boolean {
  return outcome === "resting" && file !== undefined && Date.now() - file.modifiedAt >= QUIET_MS;
}

/** Looks at every running worker once, and gives a row for each worker of the team. */
export async function survey(team: Team): Promise<Row[]> {
  const { crew } = team;
  const subjects = subjectsOf(team);
  const sights =
    subjects.length > 0
      ? await lookAtAll(
          crew,
          subjects.map(({ worker }) => worker),
        )
      : [];
  let standings = subjects.map((subject, at) => {
    const tracker = new Tracker(crew, subject, () => performance.now());
    tracker.see(sights[at]);
    return tracker.standing();
  });
  if (standings.some(needsLongerLook)) {
    ({ standings } = await watch(crew, subjects, {
      timeoutMs: 2 * SETTLE_MS,
      wakes: (now) => !now.some(needsLongerLook),
    }));
  }
  await buryDead(team, standings);
  return rowsOf(team, standings);
}
