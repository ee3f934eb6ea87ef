import { resolve } from "node:path";
import * as v from "valibot";
import type { Command } from "../cli/command.ts";
import { defaulted, matching, type Option, optional, positional, text } from "../cli/options.ts";
import {
  type Crew,
  callerPane,
  claimedFault,
  isClaimed,
  numbered,
  ownPaneFault,
  registerWorker,
  type Sent,
} from "../crew/mod.ts";
import { requireCaller } from "../herdr/caller.ts";
import { type Agent, folderOfPane, type Session } from "../herdr/schemas.ts";
import { withLock } from "../ledger/lock.ts";
import { servingWorkers } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { canonical } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { addMember, createRun, type PlannedWorker } from "./create.ts";
import { protocolPath, reportPath } from "./folders.ts";
import { findGod } from "./god.ts";
import { awaitsBrief, briefMember } from "./launch.ts";
import { launcherFor, loadLaunchers } from "./launchers.ts";
import { readBrief, TeamName, WorkerName } from "./spec.ts";
import type { TeamMember } from "./tables.ts";
import {
  crewFor,
  godOf,
  isGodPane,
  memberInPane,
  members,
  openLedger,
  openTeam,
  refresh,
  requireActive,
  rosterLock,
  runLine,
  type Team,
  teamsOfPane,
  workerOf,
} from "./team.ts";
import { evidence, misuse, RUN, verb } from "./verb.ts";

interface Adoption {
  /** A pane's id, or the name of its agent. */
  pane: string;
  name: string;
  role?: string;
  /** The brief's text. */
  brief?: string;
}

export interface Adopted {
  member: TeamMember;
  /** Undefined when it was in the team already. */
  sent?: Sent;
}

const NO_BRIEF = "Carry on with the work that you have, if any. The god will send you any new task.";

/** The agent to adopt, unless it is the caller or somebody else's worker. */
async function findAdoptee(crew: Crew, pane: string): Promise<[Session, Agent]> {
  const session = await crew.herdr.session();
  const agent = session.agents.find(({ pane_id, name }) => pane_id === pane || name === pane);
  if (!agent?.agent) {
    const others = session.agents.map(({ pane_id, agent: kind }) => `${pane_id} (${kind})`).join(", ");
    throw new Fault("no_agent", `Herdr sees no agent in "${pane}"`, {
      next: others ? `Give one of: ${others}` : "Start an agent in that pane first",
    });
  }
  if (agent.terminal_id === (await callerPane(crew, session))?.terminal_id) {
    throw ownPaneFault(pane, "Give another pane");
  }
  const known = servingWorkers(crew.ledger, crew.herdr.socket).find(
    (each) => each.terminal_id === agent.terminal_id,
  );
  if (known && isClaimed(crew, session, known)) {
    throw new Fault("serves_another", claimedFault(known).message, {
      next: "Have that lead release it first, or give another pane",
    });
  }
  return [session, agent];
}

function plannedWorkerOf(team: Team, agent: Agent, adoption: Adoption): PlannedWorker {
  const { name, role = "adopted worker", brief = NO_BRIEF } = adoption;
  const kind = agent.agent ?? "";
  const cwd = canonical(folderOfPane(agent) ?? team.run.cwd);
  return { name, role, brief, cwd, agent: kind, launcher: { ...launcherFor(loadLaunchers(), kind), kind } };
}

/** The member that an earlier adoption of this pane under this name made. Any other overlap is refused. */
function earlierAdoption(team: Team, agent: Agent, name: string): TeamMember | undefined {
  const { crew, run } = team;
  const sql = `SELECT m.*, r.dir FROM workers w JOIN team_members m ON m.worker_id = w.id JOIN team_runs r ON r.id = m.run_id
    WHERE w.socket = ? AND w.terminal_id = ? AND w.retired_at IS NULL AND w.origin != 'lead' AND r.lifecycle = 'active'`;
  const holder = crew.ledger.get<TeamMember & { dir: string }>(sql, run.socket, agent.terminal_id);
  if (holder?.run_id === run.id && holder.name === name && holder.lifecycle !== "failed") return holder;
  if (holder) {
    throw new Fault("already_in_team", `Pane ${agent.pane_id} is ${holder.name} in the run "${holder.dir}"`, {
      next: `Use it under that name${holder.adopted ? `, or release it: ${selfLine("kill", holder.dir, "--worker", holder.name)}` : ""}`,
    });
  }
  if (agent.terminal_id === godOf(team).terminal_id) {
    throw new Fault("self_target", `Pane ${agent.pane_id} is this team's god`, { next: "Give another pane" });
  }
  if (!members(team).some((member) => member.name === name)) return undefined;
  throw new Fault("name_taken", `Team ${run.name} already has, or had, a worker "${name}"`, {
    next: "Give another --name",
  });
}

function addAdopted(team: Team, session: Session, agent: Agent, adoption: Adoption): TeamMember {
  const { crew, run } = team;
  const others = [...session.agents, ...servingWorkers(crew.ledger, run.socket)].filter(
    (other) => other.terminal_id !== agent.terminal_id,
  );
  const name = [agent.name, ...numbered(adoption.name)].find(
    (each) => each && !others.some((other) => other.name === each),
  );
  return crew.ledger.transaction(() => {
    const worker = registerWorker(crew, session, { agent, name: name ?? adoption.name, origin: "adopted" });
    const member = addMember(team, plannedWorkerOf(team, agent, adoption), []);
    crew.ledger.update("team_members", member, { worker_id: worker.id });
    return member;
  });
}

/** Takes a running agent into a star team and gives it its protocol. Safe to kill and repeat. */
export function adopt(team: Team, adoption: Adoption): Promise<Adopted> {
  return withLock(rosterLock(team.run), async () => {
    if (requireActive(refresh(team)).run.topology === "mesh") {
      const message = `Team ${team.run.name} is a mesh, and its workers' lists of peers cannot change`;
      throw new Fault("mesh_is_closed", message, {
        next: "Adopt the pane into a star team",
      });
    }
    const [session, agent] = await findAdoptee(team.crew, adoption.pane);
    const member = earlierAdoption(team, agent, adoption.name) ?? addAdopted(team, session, agent, adoption);
    const worker = awaitsBrief(team, member) && workerOf(team, member);
    return { member, sent: worker ? await briefMember(team, member, worker) : undefined };
  });
}

const named = (schema: v.GenericSchema<string>, help: string): Option<string> => ({
  help,
  value: "NAME",
  schema: v.pipe(v.string(), schema),
});

/** This god's one active run, or else a new one. */
async function teamToJoin(pane: string, teamName: string | undefined): Promise<Team> {
  const caller = requireCaller();
  const ledger = openLedger();
  const [own, ...more] = teamsOfPane(ledger, caller.pane).filter((team) => isGodPane(team, caller.pane));
  const isRepeat = own && own.run.name === teamName && (members(own).length === 0 || memberInPane(own, pane));
  if (own && (more.length > 0 || (teamName && !isRepeat))) {
    const dirs = [own, ...more].map(({ run }) => run.dir).join(", ");
    throw new Fault("ambiguous_run", `This pane is already the god of: ${dirs}`, {
      next: "Repeat the command with --run <dir>, and no --team",
    });
  }
  if (own) return own;
  const crew = crewFor(ledger, caller.socket, caller.pane);
  const [god] = await Promise.all([findGod(crew, caller.pane), findAdoptee(crew, pane)]);
  return createRun(
    crew,
    {
      name: teamName ?? "adhoc",
      topology: "star",
      cwd: canonical("."),
      setup: [],
      god: { target: "self" },
      workers: [],
    },
    god,
  );
}

export const ADOPT: Command = verb({
  name: "adopt",
  summary: "Take an agent that is already running into a star team",
  options: {
    pane: positional(text("PANE", "The agent's pane id, or its Herdr name")),
    name: named(WorkerName, "Its name in the team"),
    role: defaulted(matching("TEXT", /^[^\x00-\x1f\x7f]+$/, "one line", "Its role"), "adopted worker"),
    brief: optional(text("FILE", "Its brief. Without one it is told to carry on")),
    run: RUN,
    team: optional(
      named(TeamName, "The name of the run to start, where this pane leads none (default: adhoc)"),
    ),
  },
  notes: "An adopted worker runs no Git, and kill leaves its pane open.",
  async answer({ pane, name, role, brief: file, run: dir, team: teamName }) {
    if (dir && teamName) throw misuse("adopt", "Give --run or --team, not both");
    const brief = file && readBrief(resolve(file));
    const team = dir ? openTeam(dir) : await teamToJoin(pane, teamName);
    const { run } = team;
    const { member, sent } = await adopt(team, { pane, name, role, brief });
    const places = { protocol: protocolPath(run, name), report: reportPath(run, name) };
    const held = sent?.reason
      ? [
          `held: ${sent.reason.message}`,
          ...evidence(sent.reason.details),
          `  It goes out during: ${runLine(run, "wait", "--until", "any-report")}`,
        ]
      : [];
    return {
      json: {
        ok: true,
        run: run.dir,
        worker: name,
        lifecycle: member.lifecycle,
        ...places,
        brief: sent?.state,
        held: sent?.reason,
      },
      lines: [
        `${name} ${sent ? `adopted (brief ${sent.state}) into` : "is already in"}: ${run.dir}`,
        ...held,
      ],
    };
  },
});
