import type { Command } from "../cli/command.ts";
import { type Recovery, recover } from "../crew/mod.ts";
import { withLock } from "../ledger/lock.ts";
import { Fault } from "../util/fault.ts";
import { CONFIRM_PANES } from "../verbs/flags.ts";
import { inboxOf, logEvent } from "./folders.ts";
import { becomeGod, reachGod } from "./god.ts";
import { markDeadMembers } from "./member-status.ts";
import type { TeamMember } from "./tables.ts";
import {
  isGodPane,
  members,
  openTeam,
  refresh,
  requireActive,
  rosterLock,
  runLine,
  type Team,
  workerOf,
} from "./team.ts";
import { faultLines, RUN, verb } from "./verb.ts";

type MemberRecovery = Recovery & { member: TeamMember };

/** Brings back the failed and orphaned workers, as the same members. Safe to kill and repeat. */
function recoverTeam(team: Team, confirmed: boolean): Promise<MemberRecovery[]> {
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
    const results = dead.flatMap((member) =>
      recoveries.filter(({ worker }) => worker.id === member.worker_id).map((each) => ({ ...each, member })),
    );
    for (const result of results) {
      const { member, state, fault } = result;
      // Busy is no failure here: the reminder has started a turn, and the rest of its queue goes out after that.
      if (fault?.code === "agent_busy") result.fault = undefined;
      if (state === "lost" || state === "gone") continue;
      crew.ledger.update("team_members", member, { lifecycle: "running", error: null });
      logEvent(run, "recovered", { worker: member.name, state });
    }
    return results;
  });
}

function recoveryLines({ member, worker, state, resumed, noticed, fault }: MemberRecovery): string[] {
  const facts = [
    state === "lost" ? state : `${state} in pane ${worker.pane_id}`,
    resumed !== undefined && (resumed ? "its conversation is resumed" : "its conversation is new"),
    ...noticed,
  ];
  return [
    `${member.name}: ${facts.filter(Boolean).join("; ")}`,
    ...(fault ? faultLines(member.name, fault.toJSON()) : []),
  ];
}

export const RECOVER: Command = verb({
  name: "recover",
  summary: "Bring back failed and orphaned workers, after a crash or a Herdr restart",
  options: {
    yes: CONFIRM_PANES,
    run: RUN,
  },
  notes:
    "Each keeps its name, directory, flags, queue and open task. Kill first any worker that should stay dead.",
  async answer({ yes, run: dir }) {
    const team = requireActive(openTeam(dir));
    const { run, crew } = team;
    // A Herdr restart gives the god's own pane a new terminal too, so its record is renewed first.
    if (crew.caller && isGodPane(team, crew.caller) && !(await reachGod(team)))
      await becomeGod(team, crew.caller);
    const results = await recoverTeam(team, yes);
    const stuck = results.filter(({ fault }) => fault);
    const flags = yes || stuck.some(({ fault }) => fault?.code === "needs_confirmation") ? ["--yes"] : [];
    const fault =
      stuck.length > 0
        ? new Fault(
            "not_recovered",
            `Not back at work: ${stuck.map(({ member }) => member.name).join(", ")}`,
            {
              next: `Once the user has dealt with each cause: ${runLine(run, "recover", ...flags)}`,
            },
          )
        : undefined;
    const workers = results.map(({ member, worker, state, resumed, noticed, fault: error }) => ({
      worker: member.name,
      state,
      pane_id: state === "lost" ? null : worker.pane_id,
      resumed,
      noticed,
      error,
    }));
    return {
      json: { ok: !fault, run: run.dir, workers, error: fault },
      lines: results.length > 0 ? results.flatMap(recoveryLines) : ["No worker needs recovery"],
      fault,
    };
  },
});
