import {
  type Assignment,
  type Followed,
  type FollowOptions,
  follow,
  observe,
  QUIET_MS,
  SETTLE_MS,
  type WorkerStatus,
} from "../crew/mod.ts";
import { closeAttempt, latestAttempt } from "../ledger/attempts.ts";
import { tryLock } from "../ledger/lock.ts";
import { inDoubtFor, type Message, queuedFor } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught } from "../util/fault.ts";
import { logEvent } from "./folders.ts";
import { drainGod } from "./god.ts";
import { syncRunFolder } from "./mail.ts";
import { attemptOf, currentReport } from "./reports.ts";
import { isKilled, isLive, type TeamMember } from "./tables.ts";
import { members, refresh, rosterLock, type Team, workerOf } from "./team.ts";

/** A member of a team: the core's status of its worker while it runs, and what only a team keeps track of. */
export interface MemberStatus extends Partial<WorkerStatus> {
  member: TeamMember;
  /** `ready`: its report on its latest task counts as finished. `read`: the god has read this version of it. */
  ready: boolean;
  read: boolean;
  /** How many messages wait for it. */
  queued: number;
  /** The messages that it may have missed, which the god has yet to hear of. */
  inDoubt: Message[];
  /** It was launched with no task, and has neither been given one nor written a report. */
  taskless: boolean;
  /** It is pending, and no command is launching it. */
  abandoned: boolean;
}

/** The most time that one wake spends on dropped messages, or on the god's queue. The wait cannot end meanwhile. */
const SLICE_MS = 500;

export const isUnread = ({ ready, read }: MemberStatus): boolean => ready && !read;

export const owesReport = ({ member, ready, taskless }: MemberStatus): boolean =>
  !ready && !taskless && !isKilled(member);

/** A live worker with a partial report does not count, since it may still be writing. */
export function isStoppedNotDone({
  member,
  ready,
  report,
  activity,
  queued,
  taskless,
}: MemberStatus): boolean {
  if (taskless) return false;
  return isLive(member) ? !report && /idle|out_of_quota|failed/.test(activity ?? "") && queued === 0 : !ready;
}

function isBeingSpawned({ run }: Team): boolean {
  const release = tryLock(rosterLock(run));
  release?.();
  return !release;
}

function memberStatus(team: Team, member: TeamMember, statuses: WorkerStatus[]): MemberStatus {
  const { ledger } = team.crew;
  const isRunning = member.lifecycle === "running";
  const status = isRunning ? statuses.find(({ worker }) => worker.id === member.worker_id) : undefined;
  const worker = status?.worker ?? workerOf(team, member);
  const attempt = status?.attempt ?? attemptOf(team, member);
  const report = status ? status.report : currentReport(team.run, member, attempt);
  // In a team, a report with no closing line counts once it is quiet and its writer is at rest.
  const ready = Boolean(report?.whole || status?.outcome === "unsealed");
  if (ready) closeAttempt(ledger, attempt, "completed");
  if (status?.observed)
    ledger.update("team_members", member, {
      blocked_at: status.dialog ? (member.blocked_at ?? Date.now()) : null,
    });
  const stillMatters = ({ attempt_id }: Message): boolean =>
    !attempt_id || (attempt_id === attempt?.id && !report);
  return {
    ...status,
    ...{ member, worker, attempt, report, ready },
    read: Boolean(report && member.read_mark !== null && report.modifiedAt <= member.read_mark),
    queued: worker && isRunning ? queuedFor(ledger, worker).length : 0,
    inDoubt: worker && isRunning ? inDoubtFor(ledger, worker).filter(stillMatters) : [],
    taskless: Boolean(member.taskless) && !report,
    abandoned: member.lifecycle === "pending" && !isBeingSpawned(team),
  };
}

/** A status for each member, from the ledger, the run's folder and the core's statuses. It calls no Herdr. */
export function memberStatuses(team: Team, statuses: WorkerStatus[]): MemberStatus[] {
  return members(team).map((member) => memberStatus(team, member, statuses));
}

function assignmentsOf(team: Team): Assignment[] {
  return members(team).flatMap((member) => {
    const worker = member.lifecycle === "running" && workerOf(team, member);
    return worker ? { worker, attempt: latestAttempt(team.crew.ledger, worker) } : [];
  });
}

/** Records a running member whose worker was not found. One that is being killed is no longer `running`. */
async function markDead({ crew, run }: Team, worker: Worker): Promise<void> {
  const pane = await crew.herdr.findPane(worker.pane_id);
  const lifecycle = pane?.terminal_id === worker.terminal_id ? "failed" : "orphaned";
  // A recovery may have given the worker a new agent since it was looked at, and that one is not dead.
  const sql = `UPDATE team_members SET lifecycle = ? WHERE run_id = ? AND lifecycle = 'running'
    AND worker_id = (SELECT id FROM workers WHERE id = ? AND terminal_id = ? AND pgid IS ?) RETURNING name`;
  const { id, terminal_id, pgid } = worker;
  const dead = crew.ledger.get<Pick<TeamMember, "name">>(sql, lifecycle, run.id, id, terminal_id, pgid);
  if (dead) logEvent(run, lifecycle, { worker: dead.name });
}

/** Checks each running worker's process, which shows a death that Herdr has yet to notice. */
export async function markDeadMembers(team: Team): Promise<void> {
  await Promise.all(
    assignmentsOf(team).map(
      async ({ worker }) => (await observe(team.crew, worker)) ?? markDead(team, worker),
    ),
  );
}

/** Follows a team until `until` holds or the time is up. Unless told not to, it delivers the team's messages meanwhile. */
export async function followTeam(
  team: Team,
  options: FollowOptions<MemberStatus>,
): Promise<Followed<MemberStatus>> {
  let statuses: MemberStatus[] = [];
  let toGod: Promise<unknown> | undefined;
  const select = (): Assignment[] => {
    syncRunFolder(refresh(team), members(team), SLICE_MS);
    return assignmentsOf(team);
  };
  const until = async (workers: WorkerStatus[]): Promise<boolean> => {
    await Promise.all(workers.map(({ worker, observed }) => observed ?? markDead(team, worker)));
    // Not awaited here, so that a slow delivery to the god does not delay the news of a report.
    if (options.delivers !== false)
      toGod ??= caught(() => drainGod(team, SLICE_MS)).then(() => {
        toGod = undefined;
      });
    statuses = memberStatuses(refresh(team), workers);
    return options.until(statuses);
  };
  const followed = await follow(team.crew, select, { ...options, until });
  await toGod;
  return { ...followed, statuses };
}

/** How the members stand now. It sends nothing. */
export async function teamNow(team: Team): Promise<MemberStatus[]> {
  // A quiet report with no closing line counts only once its writer has been seen at rest for a moment.
  const isUndecided = ({ outcome, report }: MemberStatus): boolean =>
    outcome === "resting" && report !== undefined && Date.now() - report.modifiedAt >= QUIET_MS;
  const until = (all: MemberStatus[]): boolean => !all.some(isUndecided);
  return (await followTeam(team, { timeoutMs: 2 * SETTLE_MS, until, delivers: false })).statuses;
}
