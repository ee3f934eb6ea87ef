import { Fault } from "../cli/fault.ts";
import type { Agent, Session } from "../herdr/schemas.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { release, servingWorkers, type Worker } from "../ledger/workers.ts";
import { type Crew, serves } from "./crew.ts";

/** Whether a worker of some other lead or workflow still has a claim on it. */
export function isClaimed(crew: Crew, session: Session, worker: Worker): boolean {
  if (serves(worker, crew)) return false;
  const leadIsThere = session.panes.some(({ pane_id }) => pane_id === worker.lead);
  return leadIsThere || worker.origin === "owned" || latestAttempt(crew.ledger, worker)?.state === "open";
}

export function claimedFault(worker: Worker): Fault {
  return new Fault(
    "serves_another",
    `${worker.name} serves the ${worker.workflow} lead in pane ${worker.lead}`,
    {
      next: "Use another worker. To take that lead's work over, repeat the command with --take-over",
    },
  );
}

/** Makes this pane the lead of all that `lead` led in this workflow. */
export function takeOver(crew: Crew, lead: string): void {
  const sql = `UPDATE workers SET lead = ?
    WHERE socket = ? AND lead = ? AND workflow = ? AND retired_at IS NULL AND origin != 'lead'`;
  crew.ledger.run(sql, crew.lead, crew.herdr.socket, lead, crew.workflow);
}

export interface Enlistment {
  agent: Agent;
  name: string;
  origin: "adopted" | "found";
}

/** Records a running agent as this lead's worker. In one transaction, so that two leads cannot both have it. */
export function enlist(crew: Crew, session: Session, { agent, name, origin }: Enlistment): Worker {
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
      // An agent that answers to the name is the worker, even if it is not the process that we knew.
      const pgid = agent.name === name ? null : known.pgid;
      ledger.update("workers", known, {
        name,
        pgid,
        origin: known.origin === "found" ? origin : known.origin,
      });
      return known;
    }
    const place = { socket: herdr.socket, pane_id, terminal_id, cwd: agent.foreground_cwd ?? agent.cwd };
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
