import {
  observe,
  observeAll,
  QUIET_MS,
  SETTLE_MS,
  type Subject,
  Tracker,
  type WorkerStatus,
  watch,
} from "../crew/mod.ts";
import { SEAL } from "./briefs.ts";
import { logEvent, reportPath } from "./folders.ts";
import { attemptOf } from "./reports.ts";
import type { MemberStatus } from "./row.ts";
import { rowsOf } from "./rows-of.ts";
import type { TeamMember } from "./tables.ts";
import { members, type Team, workerOf } from "./team.ts";

export function subjectsOf(team: Team): Subject[] {
  return members(team).flatMap((member) => {
    const worker = member.lifecycle === "running" && workerOf(team, member);
    const report = { path: reportPath(team.run, member.name), seal: SEAL };
    return worker ? { worker, attempt: attemptOf(team, member), report, owesReport: true } : [];
  });
}

/** Records each worker that a look did not find. A kill that is under way has recorded its own already. */
export async function markDeadMembers(
  { crew, run }: Team,
  standings: Pick<WorkerStatus, "worker" | "observed">[],
): Promise<void> {
  const burials = standings.map(async ({ worker, observed }) => {
    if (observed) return;
    const pane = await crew.herdr.findPane(worker.pane_id);
    const lifecycle = pane?.terminal_id === worker.terminal_id ? "failed" : "orphaned";
    const sql =
      "UPDATE team_members SET lifecycle = ? WHERE run_id = ? AND worker_id = ? AND lifecycle = 'running' RETURNING name";
    const buried = crew.ledger.get<Pick<TeamMember, "name">>(sql, lifecycle, run.id, worker.id);
    if (buried) logEvent(run, lifecycle, { worker: buried.name });
  });
  await Promise.all(burials);
}

/** Checks each running worker's process, which shows a death that Herdr has yet to notice. */
export async function rollCall(team: Team): Promise<void> {
  const looks = subjectsOf(team).map(async ({ worker }) => ({
    worker,
    observed: await observe(team.crew, worker),
  }));
  await markDeadMembers(team, await Promise.all(looks));
}

/** An unsealed report counts only once its writer has been seen at rest for a moment. */
function needsLongerLook({ outcome, file }: WorkerStatus): boolean {
  return outcome === "resting" && file !== undefined && Date.now() - file.modifiedAt >= QUIET_MS;
}

/** Looks at every running worker once, and gives a row for each worker of the team. */
export async function survey(team: Team): Promise<MemberStatus[]> {
  const { crew } = team;
  const subjects = subjectsOf(team);
  const observations =
    subjects.length > 0
      ? await observeAll(
          crew,
          subjects.map(({ worker }) => worker),
        )
      : [];
  let standings = subjects.map((subject, at) => {
    const tracker = new Tracker(crew, subject, () => performance.now());
    tracker.see(observations[at]);
    return tracker.standing();
  });
  if (standings.some(needsLongerLook)) {
    ({ standings } = await watch(crew, subjects, {
      timeoutMs: 2 * SETTLE_MS,
      wakes: (now) => !now.some(needsLongerLook),
    }));
  }
  await markDeadMembers(team, standings);
  return rowsOf(team, standings);
}
