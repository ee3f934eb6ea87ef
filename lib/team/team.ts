import { loadSettings } from "../config/settings.ts";
import { type Crew, openCrew } from "../crew/mod.ts";
import { findCaller, socketPath } from "../herdr/caller.ts";
import { Ledger } from "../ledger/ledger.ts";
import { type Worker, workerById } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { canonical } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { membersOf, newestRuns, runAt, runsOfPane, TEAM, type TeamMember, type TeamRun } from "./tables.ts";

/** One run, and the means to act on it. */
export interface Team {
  run: TeamRun;
  crew: Crew;
}

export function openLedger(): Ledger {
  return new Ledger().use(TEAM);
}

/** The pane that this command runs in. A plugin hook or action has none: its $HERDR_PANE_ID is the pane it is about. */
function callerOn(socket: string): string | undefined {
  const caller =
    process.env.HERDR_PLUGIN_EVENT || process.env.HERDR_PLUGIN_ACTION_ID ? undefined : findCaller();
  return caller?.socket === socket ? caller.pane : undefined;
}

export function crewFor(ledger: Ledger, socket: string, lead: string): Crew {
  return { ...openCrew("team", { socket, pane: lead }, ledger, loadSettings()), caller: callerOn(socket) };
}

export function teamOf(ledger: Ledger, run: TeamRun): Team {
  return { run, crew: crewFor(ledger, run.socket, run.god_pane) };
}

export function members({ crew, run }: Team): TeamMember[] {
  return membersOf(crew.ledger, run);
}

export function workerOf({ crew }: Team, member: TeamMember): Worker | undefined {
  return workerById(crew.ledger, member.worker_id);
}

export function godOf({ crew, run }: Team): Worker {
  return workerById(crew.ledger, run.god_id) as Worker;
}

export function isGodPane(team: Team, pane: string | undefined): boolean {
  return pane === team.run.god_pane || pane === godOf(team).pane_id;
}

export function memberInPane(team: Team, pane: string | undefined): TeamMember | undefined {
  return members(team).find((member) => {
    const worker = workerOf(team, member);
    return worker && worker.pane_id === pane && !worker.retired_at;
  });
}

/** Newest first. */
export function teamsOfPane(ledger: Ledger, pane: string | undefined): Team[] {
  return pane ? runsOfPane(ledger, socketPath(), pane).map((run) => teamOf(ledger, run)) : [];
}

/** With no folder: the newest active run that this pane belongs to, or else the newest on this server. */
export function openTeam(dir: string | undefined, ledger: Ledger = openLedger()): Team {
  const named = dir === undefined ? undefined : runAt(ledger, canonical(dir));
  if (named) return teamOf(ledger, named);
  const socket = socketPath();
  const caller = callerOn(socket);
  const chosen = (caller && runsOfPane(ledger, socket, caller)[0]) || newestRuns(ledger, socket, 1)[0];
  if (chosen && dir === undefined) return teamOf(ledger, chosen);
  throw new Fault(
    "no_run",
    dir === undefined ? "No team is active on this Herdr server" : `"${dir}" is not a run's folder`,
    {
      next: chosen ? `The newest active run is ${chosen.dir}` : `${selfLine("spawn")} <spec>`,
    },
  );
}

/** Reads the run again, which another command may have ended or taken over. */
export function refresh(team: Team): Team {
  Object.assign(team.run, runAt(team.crew.ledger, team.run.dir));
  team.crew.lead = team.run.god_pane;
  return team;
}

export function requireActive(team: Team): Team {
  if (team.run.lifecycle === "active") return team;
  throw new Fault("inactive_run", `The run "${team.run.dir}" has ended`, {
    next: `Its reports can still be read: ${runLine(team.run, "inbox")}`,
  });
}

export function requireMember(team: Team, name: string): TeamMember {
  const all = members(team);
  const member = all.find((each) => each.name === name);
  if (member) return member;
  throw new Fault("unknown_worker", `Team ${team.run.name} has no worker "${name}"`, {
    next: `Name one of: ${all.map((each) => each.name).join(", ")}`,
  });
}

/** A command of this executable, on this run. */
export function runLine(run: Pick<TeamRun, "dir">, ...words: string[]): string {
  return selfLine(...words, "--run", run.dir);
}

/** The name of the lock that is held while a run's workers are added, launched or ended. */
export function rosterLock(run: Pick<TeamRun, "dir">): string {
  return `the workers of ${run.dir}`;
}
