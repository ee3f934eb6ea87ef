import type { Agent, Pane, Session } from "../../herdr/schemas.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { Crew } from "../crew.ts";
import { updateSidebar } from "./sidebar.ts";

/** Finds the pane by its terminal id, which survives a move and, unlike a pane id, is never reused. */
export function paneOf(session: Session, worker: Worker): Pane | undefined {
  return session.panes.find(({ terminal_id }) => terminal_id === worker.terminal_id);
}

export function agentOf(session: Session, worker: Pick<Worker, "terminal_id">): Agent | undefined {
  return session.agents.find(({ terminal_id }) => terminal_id === worker.terminal_id);
}

/** The CLI's conversation id as Herdr reports it. Just after a clear Herdr still reports the old one: that is ignored. */
export function conversationIn({ agent_session }: Pane, worker: Worker): string | undefined {
  return agent_session?.value === worker.cleared_session ? undefined : agent_session?.value;
}

async function restoreName(crew: Crew, worker: Worker, agent: Agent): Promise<void> {
  const { foreground_process_group_id: pgid } = await crew.herdr.processes(agent.pane_id);
  // A different process means that our agent ended and somebody started another. That one must not get the name.
  if (worker.pgid !== null && pgid !== worker.pgid) return;
  // Herdr refuses while a launch is pending or the name is taken. That does no harm, since the ledger has the name.
  await caught(() => crew.herdr.nameAgent(agent.pane_id, worker.name));
  agent.name = worker.name;
}

/** Brings the ledger and Herdr back in step: moved panes, new conversations, dropped names, the sidebar. */
export async function reconcile(crew: Crew, session: Session, workers: Worker[]): Promise<void> {
  await Promise.all(
    workers.map(async (worker) => {
      const pane = paneOf(session, worker);
      const agent = agentOf(session, worker);
      if (!pane) return;
      crew.ledger.update("workers", worker, { pane_id: pane.pane_id, session: conversationIn(pane, worker) });
      if (worker.origin === "lead" || crew.ledger.isReadOnly) return;
      if (agent && !agent.name && agent.agent === worker.kind)
        await caught(() => restoreName(crew, worker, agent));
      await updateSidebar(crew, worker, pane);
    }),
  );
}

export function ownPaneFault(name: string, next: string): Fault {
  return new Fault("self_target", `${name} is the pane that this command runs in`, { next });
}

export async function requireLeadPane({ herdr, lead }: Crew): Promise<Pane> {
  const pane = await herdr.findPane(lead);
  if (pane) return pane;
  throw new Fault("no_caller_pane", `Herdr has no pane ${lead}`, {
    next: "Run this command in a live Herdr pane",
  });
}

/** The pane that this command runs in. If it was moved, $HERDR_PANE_ID has its old id, which Herdr still resolves. */
export async function callerPane(crew: Crew, session: Session): Promise<Pane | undefined> {
  const { caller } = crew;
  if (!caller) return undefined;
  return session.panes.find(({ pane_id }) => pane_id === caller) ?? (await crew.herdr.findPane(caller));
}
