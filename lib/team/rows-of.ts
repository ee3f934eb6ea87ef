import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt } from "../agents/rows.ts";
import { isAtRest, type Observation, obstacle, type WorkerStatus } from "../crew/mod.ts";
import { repositoryAt } from "../git/repository.ts";
import { closeAttempt } from "../ledger/attempts.ts";
import { deliveryOf, latestDelivery } from "../ledger/deliveries.ts";
import { tryLock } from "../ledger/lock.ts";
import { inDoubtFor, type Message, queuedFor } from "../ledger/messages.ts";
import { canonical, isWithin } from "../util/paths.ts";
import { attemptOf, currentReport } from "./reports.ts";
import type { MemberStatus } from "./row.ts";
import type { TeamMember } from "./tables.ts";
import { members, rosterLock, type Team, workerOf } from "./team.ts";

/** Reads git's own file, because a wait asks at every look. A rebase detaches HEAD only for a while. */
function strayBranch({ cwd, branch }: TeamMember): string | undefined {
  const repository = repositoryAt(cwd);
  if (repository?.top !== cwd || !existsSync(join(repository.gitDir, "HEAD"))) return "no worktree";
  if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(repository.gitDir, name))))
    return undefined;
  const found = /^ref: refs\/heads\/(.*)/.exec(readFileSync(join(repository.gitDir, "HEAD"), "utf8"))?.[1];
  return found === branch ? undefined : (found ?? "a detached HEAD");
}

function strayFolder({ cwd }: TeamMember, { pane }: Observation): string | undefined {
  const found = pane.foreground_cwd ?? pane.cwd;
  return found && !isWithin(cwd, canonical(found)) ? found : undefined;
}

function isBeingSpawned({ run }: Team): boolean {
  const release = tryLock(rosterLock(run));
  release?.();
  return !release;
}

function dialogOf({ outcome, observed }: WorkerStatus): string | undefined {
  if (observed?.status !== "blocked") return undefined;
  return (
    observed.view.dialog ??
    (outcome === "blocked" || observed.view.composer === null ? excerpt(observed.view.lines) : undefined)
  );
}

function rowOf(team: Team, member: TeamMember, standing: WorkerStatus | undefined): MemberStatus {
  const { crew, run } = team;
  const { ledger } = crew;
  const { observed, outcome } = standing ?? {};
  const worker = standing?.worker ?? workerOf(team, member);
  const attempt = attemptOf(team, member);
  const file = currentReport(run, member, attempt);
  const isAccepted = attempt?.state === "completed" && (file?.modifiedAt ?? 0) <= (attempt.closed_at ?? 0);
  const ready = Boolean(
    file && (file.sealed || isAccepted || outcome === "unsealed" || outcome === "complete"),
  );
  if (ready) closeAttempt(ledger, attempt, "completed");
  const dialog = standing && dialogOf(standing);
  if (observed)
    ledger.update("team_members", member, { blocked_at: dialog ? (member.blocked_at ?? Date.now()) : null });
  const [next, ...behind] = worker && member.lifecycle === "running" ? queuedFor(ledger, worker) : [];
  const stillMatters = ({ attempt_id }: Message): boolean =>
    !attempt_id || (attempt_id === attempt?.id && !file);
  const atRest = Boolean(observed && isAtRest(observed.status) && !observed.view.background);
  return {
    member,
    worker,
    attempt,
    observed,
    outcome,
    file,
    ready,
    read: Boolean(file && member.read_mark !== null && file.modifiedAt <= member.read_mark),
    dialog,
    limit: observed && !observed.view.working ? (observed.view.limit ?? undefined) : undefined,
    atRest,
    queued: next ? behind.length + 1 : 0,
    heldUp: observed && next && atRest ? obstacle(observed, { line: next.line }) : undefined,
    lastDelivery: worker && latestDelivery(ledger, worker)?.id,
    inDoubt: worker && member.lifecycle === "running" ? inDoubtFor(ledger, worker).filter(stillMatters) : [],
    taskless: Boolean(member.taskless) && !file,
    unconfirmed: Boolean(attempt && !ready && deliveryOf(ledger, attempt)?.state === "unconfirmed"),
    abandoned: member.lifecycle === "pending" && !isBeingSpawned(team),
    strayFolder: observed && strayFolder(member, observed),
    strayBranch: observed && member.branch ? strayBranch(member) : undefined,
  };
}

/** One row for each worker, from the ledger, the run's folder and what a look has shown. It calls no Herdr. */
export function rowsOf(team: Team, standings: WorkerStatus[]): MemberStatus[] {
  return members(team).map((member) => {
    const standing =
      member.lifecycle === "running"
        ? standings.find(({ worker }) => worker.id === member.worker_id)
        : undefined;
    return rowOf(team, member, standing);
  });
}
