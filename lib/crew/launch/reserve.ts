import { builtInProfile } from "../../agents/registry.ts";
import { release } from "../../ledger/attempts.ts";
import { servingWorkers, type Worker } from "../../ledger/workers.ts";
import { codeOf, Fault } from "../../util/fault.ts";
import { type Crew, serves } from "../crew.ts";
import { paneOf } from "../observe/panes.ts";

export const AGENT_NAME = /^[a-z][a-z0-9_-]{0,31}$/;

export interface Reservation {
  /** The first of these that no agent on the server has is taken. */
  names: string[];
  kind: string;
  /** Identifies the launch. A repeated command gives the same key, and so gets the same worker. */
  key: string;
  task?: string;
  role?: string;
}

/** `name`, `name-2`, `name-3`, ..., each short enough for Herdr. */
export function numbered(name: string, count = 99): string[] {
  return Array.from({ length: count }, (_, at) => {
    const suffix = at === 0 ? "" : `-${at + 1}`;
    return name.slice(0, 32 - suffix.length) + suffix;
  });
}

export function isBeingLaunched({ stage, launcher }: Worker): boolean {
  try {
    return Boolean(stage && launcher && process.kill(launcher, 0));
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** Records a worker under a free name, before anything is made for it. Then `launch` it, or `retire` it. */
export async function reserve(crew: Crew, reservation: Reservation): Promise<Worker> {
  const { ledger, herdr, lead, workflow } = crew;
  const { names, key, task, role } = reservation;
  // Read before Herdr's snapshot. In the other order, a worker whose pane opened in between would look gone.
  const settled = servingWorkers(ledger, herdr.socket).filter((worker) => !isBeingLaunched(worker));
  const session = await herdr.session();
  const gone = new Set(settled.filter((worker) => !paneOf(session, worker)).map(({ id }) => id));
  return ledger.transaction(() => {
    const serving = servingWorkers(ledger, herdr.socket);
    const earlier = serving.find((worker) => serves(worker, crew) && worker.launch_key === key);
    if (earlier && (earlier.stage === "placing" || !gone.has(earlier.id))) {
      ledger.update("workers", earlier, { launcher: process.pid });
      return earlier;
    }
    const taken = new Set(
      [...session.agents, ...serving.filter(({ id }) => !gone.has(id))].map(({ name }) => name),
    );
    const name = names.find((each) => !taken.has(each));
    if (!name) {
      throw new Fault("name_taken", `The name "${names[0]}" is in use`, {
        next: "Choose another name, or talk to the worker that has it",
        details: { name: names[0] },
      });
    }
    for (const old of serving)
      if (old === earlier || (old.name === name && serves(old, crew))) release(ledger, old);
    const { kind } = builtInProfile(reservation.kind);
    const nowhere = {
      socket: herdr.socket,
      pane_id: "",
      terminal_id: crypto.randomUUID(),
      stage: "placing",
    } as const;
    const launching = { launch_key: key, launcher: process.pid, created_at: Date.now() };
    return ledger.insert<Worker>("workers", {
      ...nowhere,
      ...launching,
      name,
      kind,
      origin: "owned",
      lead,
      workflow,
      task,
      role,
    });
  });
}
