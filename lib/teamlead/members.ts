import { builtInProfile } from "../agents/registry.ts";
import { MarkersSchema } from "../config/settings.ts";
import {
  type Crew,
  claimedFault,
  ownPaneFault,
  ownWorkers,
  paneOf,
  registerWorker,
  takeOver,
} from "../crew/mod.ts";
import type { Session } from "../herdr/schemas.ts";
import { latestAttempt, release } from "../ledger/attempts.ts";
import type { Worker } from "../ledger/workers.ts";
import { Fault, toFault } from "../util/fault.ts";
import { warn } from "../util/output.ts";
import { siblingLine } from "../util/shell.ts";
import { carried, type LeadFlags, type StoreFlags } from "./lead.ts";
import { type Candidate, type Survey, survey } from "./survey.ts";

export interface Team {
  session: Session;
  /** Every member that is running, in Herdr's order. */
  workers: Worker[];
  /** Members that cannot be had, such as a name in config.json that no agent bears. */
  missing: { name: string; fault: Fault }[];
}

export function adoptLine(flags: StoreFlags, names: string[]): string {
  return siblingLine("teamlead.sh", "adopt", ...names, ...carried(flags));
}

export function recoverLine(flags: StoreFlags): string {
  return siblingLine("teamlead.sh", "task", "recover", ...carried(flags));
}

function absentFault({ session, own, candidates }: Survey, name: string): Fault {
  if (session.agents.some((agent) => agent.name === name && agent.terminal_id === own?.terminal_id)) {
    return ownPaneFault(name, "Name another worker");
  }
  const names = candidates.map((each) => each.name).join(", ") || "none";
  return new Fault("unknown_agent", `No running agent is named "${name}" (named agents: ${names})`, {
    next: "Use one of those, or name an agent with `herdr agent rename <pane-id> <name>`",
  });
}

export function candidateNamed(seen: Survey, name: string): Candidate {
  const candidate = seen.candidates.find((each) => each.name === name);
  if (!candidate) throw absentFault(seen, name);
  if (candidate.claim) throw claimedFault(candidate.claim);
  return candidate;
}

function noticeIgnoredMarkers({ settings }: Crew, { candidates }: Survey): void {
  const names = settings.agents.flatMap((entry) => {
    const kind = candidates.find(({ name }) => name === entry.name)?.kind;
    const hasMarkers = Object.keys(MarkersSchema.entries).some((field) => field in entry);
    return hasMarkers && kind && builtInProfile(kind).checked ? entry.name : [];
  });
  if (names.length === 0) return;
  warn(
    `The markers, keys and commands in config.json are ignored for ${names.join(", ")}: the built-in profiles know today's screens. Override those under "profiles"`,
  );
}

/** With `--take-over`, first becomes the lead of the named agents or, with no names, of this repository's. */
async function surveyAs(crew: Crew, flags: LeadFlags, names: string[]): Promise<Survey> {
  const seen = await survey(crew);
  noticeIgnoredMarkers(crew, seen);
  if (!flags["take-over"]) return seen;
  const wanted = names.length > 0 ? names : crew.settings.agents.map(({ name }) => name);
  const claims = seen.candidates.flatMap(({ name, inRepo, claim }) =>
    claim?.workflow === crew.workflow && (wanted.length > 0 ? wanted.includes(name) : inRepo) ? claim : [],
  );
  const leads = new Set(claims.map(({ lead }) => lead));
  if (leads.size > 1 && wanted.length === 0) {
    throw new Fault("several_leads", `The leads in panes ${[...leads].join(", ")} all have workers here`, {
      next: `Name a worker of the lead that you replace: ${adoptLine(flags, ["NAME", "--take-over"])}`,
    });
  }
  for (const lead of leads) takeOver(crew, lead);
  return leads.size > 0 ? await survey(crew) : seen;
}

function record(crew: Crew, session: Session, candidate: Candidate, origin: Worker["origin"]): Worker {
  const { name, kind, predecessor } = candidate;
  const agent = { ...candidate.agent, agent: kind };
  if (predecessor) release(crew.ledger, predecessor);
  return registerWorker(crew, session, { agent, name, origin: origin === "found" ? "found" : "adopted" });
}

/** Refuses a new agent with a lost worker's name. Recording it would retire that worker, and so prevent its recovery. */
function refuseReplacement(crew: Crew, candidate: Candidate, flags: StoreFlags): void {
  const { name, agent, worker, predecessor } = candidate;
  const former = worker ? undefined : (predecessor ?? ownWorkers(crew).find((each) => each.name === name));
  if (!former) return;
  // The same pane id with a new terminal means that Herdr has restarted, which loses the agent's flags and folder.
  const isRestored = !predecessor && agent.pane_id === former.pane_id;
  if (!isRestored && former.origin !== "owned" && latestAttempt(crew.ledger, former)?.state !== "open")
    return;
  throw new Fault("worker_replaced", `${name} is not the agent that this lead knew as ${former.name}`, {
    next: `After a Herdr restart: ${recoverLine(flags)}. To use this agent as it is, dropping any open brief: ${adoptLine(flags, [name])}`,
  });
}

/** The running agent with this name. If a worker of that name is lost or replaced, it throws and points to recovery. */
function knownAs(crew: Crew, seen: Survey, name: string, flags: StoreFlags): Candidate {
  const isAbsent = !seen.candidates.some((each) => each.name === name);
  if (isAbsent && ownWorkers(crew).some((each) => each.name === name && !paneOf(seen.session, each))) {
    const { code, message } = absentFault(seen, name);
    throw new Fault(code, message, {
      next: `Its pane is gone. After a Herdr restart: ${recoverLine(flags)}`,
    });
  }
  const candidate = candidateNamed(seen, name);
  refuseReplacement(crew, candidate, flags);
  return candidate;
}

function member(crew: Crew, { session }: Survey, candidate: Candidate): Worker {
  return record(crew, session, candidate, candidate.origin ?? "found");
}

/** The whole team, with every running member recorded in the ledger. */
export async function currentTeam(crew: Crew, flags: LeadFlags): Promise<Team> {
  const seen = await surveyAs(crew, flags, []);
  const running = seen.candidates.flatMap(({ name, origin }) => (origin ? name : []));
  const team: Team = { session: seen.session, workers: [], missing: [] };
  for (const name of new Set([...running, ...crew.settings.agents.map((each) => each.name)])) {
    try {
      team.workers.push(member(crew, seen, knownAs(crew, seen, name, flags)));
    } catch (error) {
      team.missing.push({ name, fault: toFault(error) });
    }
  }
  return team;
}

/** Adopts the agents named on a command line: all of them or none. With `replaces`, a lost worker's name may be taken. */
export async function adopt(
  crew: Crew,
  names: string[],
  flags: LeadFlags,
  replaces = false,
): Promise<Worker[]> {
  const seen = await surveyAs(crew, flags, names);
  const candidates = names.map((name) =>
    replaces ? candidateNamed(seen, name) : knownAs(crew, seen, name, flags),
  );
  return crew.ledger.transaction(() => candidates.map((each) => record(crew, seen.session, each, "adopted")));
}

/** For names from a file, which must be on the team already. */
export async function membersNamed(crew: Crew, names: string[], flags: LeadFlags): Promise<Worker[]> {
  const seen = await surveyAs(crew, flags, names);
  const candidates = names.map((name) => knownAs(crew, seen, name, flags));
  const outsiders = candidates.flatMap(({ name, origin }) => (origin ? [] : name));
  if (outsiders.length > 0) {
    throw new Fault("not_on_team", `Not on this lead's team: ${outsiders.join(", ")}`, {
      next: adoptLine(flags, outsiders),
    });
  }
  return candidates.map((each) => member(crew, seen, each));
}
