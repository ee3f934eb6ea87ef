import {
  agentOf,
  type Crew,
  callerPane,
  isClaimed,
  observe,
  ownWorkers,
  paneOf,
  reconcile,
  serves,
} from "../crew/mod.ts";
import { repositoryAt } from "../git/repository.ts";
import { type Agent, folderOfPane, type Pane, type Session } from "../herdr/schemas.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";

/** A named agent, and where it stands with this lead. */
export interface Candidate {
  name: string;
  /** Herdr knows no kind for an agent that it has only just launched; the ledger does. */
  kind: string;
  agent: Agent;
  /** Its record, if it already serves this lead. */
  worker?: Worker;
  /** The record of an agent that ran in the same pane and has ended. */
  predecessor?: Worker;
  /** Another lead's record of it, while that claim holds. */
  claim?: Worker;
  isLead: boolean;
  inRepo: boolean;
  /** Why it is on the team. Undefined when it is not. */
  origin?: Worker["origin"];
}

export interface Survey {
  session: Session;
  own: Pane | undefined;
  /** In Herdr's order, without the caller. */
  candidates: Candidate[];
}

function repositoryOf(pane: Pane | Agent): string | undefined {
  const folder = folderOfPane(pane);
  return folder ? repositoryAt(folder)?.commonDir : undefined;
}

async function hasEnded(crew: Crew, worker: Worker, agent: Agent): Promise<boolean> {
  if (agent.agent && agent.agent !== worker.kind) return true;
  if (worker.pgid === null) return false;
  const processes = await caught(() => crew.herdr.processes(agent.pane_id));
  const pgid = processes instanceof Fault ? undefined : processes.foreground_process_group_id;
  return (pgid ?? worker.pgid) !== worker.pgid;
}

/** Herdr lists an agent only once it has a name for it or has recognised it, which can be after it takes input. */
async function unlistedAgent(crew: Crew, session: Session, worker: Worker): Promise<Agent[]> {
  const observed = paneOf(session, worker) && (await observe(crew, worker));
  return observed && !observed.shell
    ? [{ ...observed.pane, agent: worker.kind, launch_pending: false, interactive_ready: false }]
    : [];
}

/**
 * Decides who is on the team: the agents that this lead launched or named or, if there are none, those in its
 * repository.
 */
function withOrigins(crew: Crew, candidates: Candidate[]): Candidate[] {
  const namedOrigin = ({ name, worker, predecessor, claim }: Candidate): Worker["origin"] | undefined => {
    if (worker && worker.origin !== "found") return worker.origin;
    const isBack = predecessor?.name === name && predecessor.origin !== "found";
    return !claim && (isBack || crew.settings.agents.some((each) => each.name === name))
      ? "adopted"
      : undefined;
  };
  const noneNamed = crew.settings.agents.length === 0 && !candidates.some(namedOrigin);
  const isFound = ({ worker, claim, isLead, inRepo }: Candidate): boolean =>
    worker
      ? inRepo || latestAttempt(crew.ledger, worker)?.state === "open"
      : noneNamed && inRepo && !claim && !isLead;
  return candidates.map((each) => ({
    ...each,
    origin: namedOrigin(each) ?? (isFound(each) ? "found" : undefined),
  }));
}

/** Lists every named agent on the server with its relation to this lead. It restores dropped names, and adopts nobody. */
export async function survey(crew: Crew): Promise<Survey> {
  const session = await crew.herdr.session();
  const mine = ownWorkers(crew);
  const ended = new Set<number>();
  const unlisted = mine.filter((worker) => !agentOf(session, worker));
  const [own, running] = await Promise.all([
    callerPane(crew, session),
    Promise.all(unlisted.map((worker) => unlistedAgent(crew, session, worker))),
    reconcile(crew, session, mine),
    ...mine.map(async (worker) => {
      const agent = agentOf(session, worker);
      if (agent && (await hasEnded(crew, worker, agent))) ended.add(worker.id);
    }),
  ]);
  const home = (own && repositoryOf(own)) ?? repositoryAt(process.cwd())?.commonDir;
  const serving = servingWorkers(crew.ledger, crew.herdr.socket);
  const candidates = [...session.agents, ...running.flat()].flatMap((agent): Candidate[] => {
    const known = serving.find(({ terminal_id }) => terminal_id === agent.terminal_id);
    const ours = known && serves(known, crew) ? known : undefined;
    const worker = ours && !ended.has(ours.id) ? ours : undefined;
    const name = agent.name || worker?.name;
    if (!name || agent.terminal_id === own?.terminal_id) return [];
    return [
      {
        name,
        kind: agent.agent ?? known?.kind ?? "unknown",
        agent,
        worker,
        predecessor: worker ? undefined : ours,
        claim: known && isClaimed(crew, session, known) ? known : undefined,
        isLead: serving.some(({ lead }) => lead === agent.pane_id),
        inRepo: home !== undefined && repositoryOf(agent) === home,
      },
    ];
  });
  return { session, own, candidates: withOrigins(crew, candidates) };
}
