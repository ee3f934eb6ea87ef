import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { inspectReport, type ReportFile } from "../briefs/report-file.ts";
import { reportOf, type WrittenReport } from "../crew/mod.ts";
import { type Attempt, latestAttempt } from "../ledger/attempts.ts";
import { codeOf, Fault } from "../util/fault.ts";
import { SEAL } from "./briefs.ts";
import { reportPath } from "./folders.ts";
import type { TeamMember, TeamRun } from "./tables.ts";
import { members, runLine, type Team, workerOf } from "./team.ts";

const MAX_HEAD_BYTES = 256 * 1024;

export function attemptOf(team: Team, member: TeamMember): Attempt | undefined {
  const worker = workerOf(team, member);
  return worker && latestAttempt(team.crew.ledger, worker);
}

/** The worker's report on its latest task, whole or not. */
export function currentReport(
  run: TeamRun,
  member: TeamMember,
  attempt: Attempt | undefined,
): WrittenReport | undefined {
  return reportOf(attempt, { path: reportPath(run, member.name), seal: SEAL });
}

/** Moves a worker's report out of the inbox, and gives its new path. */
export function archiveReport(run: TeamRun, { name }: TeamMember): string | undefined {
  const file = inspectReport(reportPath(run, name), SEAL);
  if (!file) return undefined;
  const path = join(run.dir, "archive", `${name}-${Math.floor(file.modifiedAt)}.md`);
  mkdirSync(join(run.dir, "archive"), { recursive: true });
  try {
    renameSync(reportPath(run, name), path);
  } catch (error) {
    // Another command has just archived it.
    if (codeOf(error) !== "ENOENT") throw error;
  }
  return path;
}

/** Archives a report on the old task that was written after a new task was queued, so that it is not overwritten. */
export function archiveOutdated(team: Team): void {
  for (const member of members(team).filter(({ task_id }) => task_id)) {
    const file = inspectReport(reportPath(team.run, member.name), SEAL);
    const attempt = file && attemptOf(team, member);
    if (!file || !attempt) continue;
    if (attempt.held ? file.sealed : file.modifiedAt <= attempt.report_after) archiveReport(team.run, member);
  }
}

interface ReadReport {
  path: string;
  file: ReportFile;
  /** Set when lines were asked for. */
  text?: string;
  /** The file goes on after `text`. */
  cut?: boolean;
  markRead(): void;
}

export async function readReport(team: Team, member: TeamMember, lines?: number): Promise<ReadReport> {
  const { crew, run } = team;
  const path = reportPath(run, member.name);
  const file = currentReport(run, member, attemptOf(team, member));
  if (!file) {
    throw new Fault("no_report", `${member.name} has written no report on its latest task at "${path}"`, {
      next: runLine(run, "wait", "--until", `report:${member.name}`),
    });
  }
  const markRead = (): void => crew.ledger.update("team_members", member, { read_mark: file.modifiedAt });
  if (lines === undefined) return { path, file, markRead };
  const all = (await Bun.file(path).slice(0, MAX_HEAD_BYTES).text()).trimEnd().split(/\r?\n/);
  const cut = all.length > lines || file.size > MAX_HEAD_BYTES;
  return { path, file, markRead, cut, text: all.slice(0, lines).join("\n") };
}
