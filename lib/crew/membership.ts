import { profileOf } from "../agents/profile-of.ts";
import { type Agent, folderOfPane, type Pane, type Session } from "../herdr/schemas.ts";

import { latestAttempt, release } from "../ledger/attempts.ts";
import { withLock } from "../ledger/lock.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { type Crew, serves } from "./crew.ts";
import { findUnrecorded } from "./launch/place.ts";
import { observe } from "./observe/observe.ts";
import { callerPane, ownPaneFault, paneOf, requireLeadPane } from "./observe/panes.ts";
import { updateSidebar } from "./observe/sidebar.ts";
import { countTokens } from "./observe/tokens.ts";

/** Whether another lead or workflow still has a claim on this worker. */
export function isClaimed(crew: Crew, session: Session, worker: Worker): boolean {
  if (serves(worker, crew)) return false;
  const leadIsThere = session.panes.some(({ pane_id }) => pane_id === worker.lead);
  return leadIsThere || worker.origin === "owned" || latestAttempt(crew.ledger, worker)?.state === "open";
}

export function claimedFault(worker: Worker): Fault {
  const message = `${worker.name} serves the ${worker.workflow} lead in pane ${worker.lead}`;
  return new Fault("serves_another", message, {
    next: "Use another worker. To take that lead's work over, repeat the command with --take-over",
  });
}

/** Makes this pane the lead of all that `lead` led in this workflow. */
export function takeOver(crew: Crew, lead: string): void {
  const sql = `UPDATE workers SET lead = ?
    WHERE socket = ? AND lead = ? AND workflow = ? AND retired_at IS NULL AND origin != 'lead'`;
  crew.ledger.run(sql, crew.lead, crew.herdr.socket, lead, crew.workflow);
}

export interface Registration {
  agent: Agent;
  name: string;
  origin: "adopted" | "found";
}

/** Records a running agent as this lead's worker. In one transaction, so that two leads cannot both have it. */
export function registerWorker(crew: Crew, session: Session, { agent, name, origin }: Registration): Worker {
  const { ledger, herdr, lead, workflow } = crew;
  const { pane_id, terminal_id } = agent;
  return ledger.transaction(() => {
    const serving = servingWorkers(ledger, herdr.socket);
    const known = serving.find((worker) => worker.terminal_id === terminal_id);
    // Herdr names no kind for the first half second after a launch.
    const kind = agent.agent ?? known?.kind ?? "unknown";
    if (known && isClaimed(crew, session, known)) throw claimedFault(known);
    const isOurs = known && serves(known, crew) && known.kind === kind;
    const superseded = serving.filter((other) =>
      other === known ? !isOurs : serves(other, crew) && other.name === name,
    );
    for (const other of superseded) release(ledger, other);
    if (isOurs) {
      // If Herdr lists the agent under this name, it is the worker even after a restart, so the old process is
      // forgotten.
      const pgid = agent.name === name ? null : known.pgid;
      ledger.update("workers", known, {
        name,
        pgid,
        origin: known.origin === "found" ? origin : known.origin,
      });
      return known;
    }
    const place = { socket: herdr.socket, pane_id, terminal_id, cwd: folderOfPane(agent) };
    return ledger.insert<Worker>("workers", {
      ...place,
      name,
      kind,
      origin,
      lead,
      workflow,
      session: agent.agent_session?.value,
      created_at: Date.now(),
    });
  });
}

const CLOSING_PATIENCE_MS = 300_000;

/** Herdr answers nobody while it closes a pane, for up to 750 ms. Many closings at once would outlast every deadline. */
export function withClosingLock<T>({ herdr }: Crew, close: () => Promise<T>): Promise<T> {
  return withLock(`the closing of panes on ${herdr.socket}`, close, CLOSING_PATIENCE_MS);
}

async function closePane(crew: Crew, worker: Worker): Promise<string | undefined> {
  const session = await crew.herdr.session();
  const pane = paneOf(session, worker) ?? (await findUnrecorded(crew, worker));
  if (!pane) return undefined;
  if (pane.terminal_id === (await callerPane(crew, session))?.terminal_id)
    throw ownPaneFault(worker.name, "Run the command from another pane");
  await crew.herdr.close(pane.pane_id);
  return pane.pane_id;
}

/**
 * Ends a worker's service. An owned pane is closed, while it is still that worker's terminal; any other
 * stays open. Gives the id of the pane that was closed. If Herdr refuses, the worker stays on record.
 */
export async function retire(crew: Crew, worker: Worker): Promise<string | undefined> {
  await countTokens(crew, { worker, profile: profileOf(crew.settings, worker) });
  if (worker.origin === "owned") {
    return await withClosingLock(crew, async () => {
      const closed = await closePane(crew, worker);
      release(crew.ledger, worker);
      return closed;
    });
  }
  release(crew.ledger, worker);
  const pane = await caught(async () => paneOf(await crew.herdr.session(), worker));
  if (pane && !(pane instanceof Fault)) await updateSidebar(crew, worker, pane);
  return undefined;
}

/** The caller's pane, provided that it may hand out work: a worker may not, nor one for which `isNeeded` holds. */
export async function requireLead(crew: Crew, isNeeded?: (worker: Worker) => boolean): Promise<Pane> {
  const { herdr, ledger } = crew;
  const pane = await requireLeadPane(crew);
  const worker = servingWorkers(ledger, herdr.socket).find(
    ({ terminal_id }) => terminal_id === pane.terminal_id,
  );
  // An adopted agent counts as a worker only while it has an open brief. At other times it may lead.
  const isBound =
    worker &&
    (worker.origin === "owned" || latestAttempt(ledger, worker)?.state === "open" || isNeeded?.(worker));
  if (!isBound || !(await observe(crew, worker))) return pane;
  const message = `This pane is the worker ${worker.name}, of the lead in ${worker.lead}`;
  throw new Fault("worker_cannot_dispatch", message, {
    next: "Do the work yourself, or say in your reply what help it needs",
  });
}
