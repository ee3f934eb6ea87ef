import {
  type Brief,
  type Crew,
  completeIfReported,
  type Observation,
  observeSteadily,
  sameAttempt,
} from "../../crew/mod.ts";
import { deliveryOf, latestAttempt } from "../../ledger/attempts.ts";
import { latestDelivery, USAGE_KEY } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import { until } from "../../util/until.ts";

/** A worker seals its report and then writes its last message, so its turn outlasts the wait a little. */
const FINISHING_MS = 15_000;

interface Readiness {
  /** Undefined when the worker could not be looked at; its own hand-over will say why. */
  observed: Observation | undefined;
  /** It has this very brief already, and is at work on it or has reported. */
  isOnIt: boolean;
  /** It is at something else. */
  isBusy: boolean;
}

function isOccupied(crew: Crew, { worker, status, view }: Observation): boolean {
  if (status === "blocked") {
    // A usage screen that a killed `measure` left open is ours to close.
    const last = latestDelivery(crew.ledger, worker);
    return !(last?.key === USAGE_KEY && last.state === "pending");
  }
  return status === "working" || (view.background && latestAttempt(crew.ledger, worker)?.state === "open");
}

/** Whether a worker can take this brief now. It sends no key. */
export async function readiness(crew: Crew, worker: Worker, brief: Brief): Promise<Readiness> {
  const latest = latestAttempt(crew.ledger, worker);
  completeIfReported(crew.ledger, latest);
  const same = sameAttempt(crew, worker, brief);
  const isRepeat = Boolean(same && deliveryOf(crew.ledger, same)?.entered);
  const justFinished =
    latest?.state === "completed" && Date.now() - (latest.closed_at ?? 0) < 4 * FINISHING_MS;
  let observed: Observation | undefined;
  await until(justFinished && !isRepeat ? FINISHING_MS : 0, async () => {
    const seen = await caught(() => observeSteadily(crew, worker));
    observed = seen instanceof Fault ? undefined : seen;
    return observed?.status !== "working";
  });
  const occupied = observed !== undefined && isOccupied(crew, observed);
  return {
    observed,
    isOnIt: isRepeat && (occupied || same?.state === "completed"),
    isBusy: occupied && !isRepeat,
  };
}

export function busyFault(observations: Observation[]): Fault {
  const busy = Object.fromEntries(
    observations.map(({ worker, status }) => [worker.name, status === "blocked" ? status : "working"]),
  );
  const dialogs = observations.flatMap(({ worker, view }) =>
    view.dialog === null ? [] : [[worker.name, view.dialog]],
  );
  const who = Object.entries(busy).map(([name, status]) => `${name} is ${status}`);
  return new Fault("agent_busy", `${who.join(", ")}, so nothing was sent to anybody`, {
    next: "Repeat the command once they are idle, or with assignments that leave them out. A person answers any dialog",
    details: { busy, ...(dialogs.length > 0 && { dialogs: Object.fromEntries(dialogs) }) },
  });
}
