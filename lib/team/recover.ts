import { type Recovery, recover } from "../crew/mod.ts";
import { withLock } from "../ledger/lock.ts";
import { inboxOf, logEvent } from "./folders.ts";
import { markDeadMembers } from "./member-status.ts";
import type { TeamMember } from "./tables.ts";
import { members, refresh, requireActive, rosterLock, type Team, workerOf } from "./team.ts";

export type Revival = Recovery & { member: TeamMember };

/** Brings back the failed and orphaned workers, as the same members. Safe to kill and repeat. */
export function recoverTeam(team: Team, confirmed: boolean): Promise<Revival[]> {
  const { crew, run } = team;
  return withLock(rosterLock(run), async () => {
    await markDeadMembers(requireActive(refresh(team)));
    const dead = members(team).filter(({ lifecycle }) => lifecycle === "failed" || lifecycle === "orphaned");
    const only = dead.flatMap((member) => workerOf(team, member) ?? []);
    const recoveries = await recover(crew, {
      only,
      yes: confirmed,
      writable: [inboxOf(run)],
      isWanted: () => true,
    });
    const revivals = dead.flatMap((member) =>
      recoveries.filter(({ worker }) => worker.id === member.worker_id).map((each) => ({ ...each, member })),
    );
    for (const revival of revivals) {
      const { member, state, fault } = revival;
      // The rest of its queue waits for the turn that has just begun.
      if (fault?.code === "agent_busy") revival.fault = undefined;
      if (state === "lost" || state === "gone") continue;
      crew.ledger.update("team_members", member, { lifecycle: "running", error: null });
      logEvent(run, "recovered", { worker: member.name, state });
    }
    return revivals;
  });
}
