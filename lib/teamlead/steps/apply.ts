import {
  type Brief,
  type BriefOptions,
  type Crew,
  completeIfReported,
  type Observation,
  observeSteadily,
  sameAttempt,
} from "../../crew/mod.ts";
import { deliveryOf, latestAttempt } from "../../ledger/attempts.ts";
import { latestDelivery, USAGE_KEY } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault, type FaultRecord } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import { type Assigned, assign } from "./assign.ts";
import type { RoundRole } from "./round.ts";

/** How long to wait for a worker that has just reported. It writes a last message after sealing its report. */
const FINISHING_MS = 15_000;

interface Readiness {
  /** Undefined when the worker could not be looked at. Briefing it will then fail, and say why. */
  observed: Observation | undefined;
  /** It has this very brief already, and is at work on it or has reported. */
  isOnIt: boolean;
  /** It is at something else. */
  isBusy: boolean;
}

function isOccupied(crew: Crew, { worker, status, view }: Observation): boolean {
  if (status === "blocked") {
    // A usage screen that a killed `measure` left open does not count, because the delivery closes it.
    const last = latestDelivery(crew.ledger, worker);
    return !(last?.key === USAGE_KEY && last.state === "pending");
  }
  return status === "working" || (view.background && latestAttempt(crew.ledger, worker)?.state === "open");
}

/** Whether a worker can take this brief now. It sends no key. */
async function readiness(crew: Crew, worker: Worker, brief: Brief): Promise<Readiness> {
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

function busyFault(observations: Observation[]): Fault {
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

type Staffed = RoundRole & { worker: Worker };

interface Applied {
  role: string;
  agent: string;
  state_before: string | null;
  herdr_state_before: string | null;
  state_source: "herdr" | "probe";
  pane_id: string;
  cleared: boolean;
  landed: boolean;
  started: boolean;
  status: "applied" | "sent_but_not_started" | "not_sent";
  brief: string;
  common: string;
  pane_label: string | null;
  /** The one file that the worker was pointed at. */
  frozen: string | null;
  report: string | null;
  /** An earlier run had sent this brief, and this one did not send it again. */
  repeated: boolean;
  composer_checked: boolean | null;
  error?: FaultRecord;
}

function recordOf(seat: Staffed, before: Observation | undefined, result: Assigned | Fault): Applied {
  const { role, agent, worker, briefPath, commonPath, brief } = seat;
  const sent = result instanceof Fault ? undefined : result;
  const started = Boolean(sent?.attempt.started_at);
  return {
    role,
    agent,
    state_before: before?.status ?? null,
    herdr_state_before: before?.pane.agent_status ?? null,
    state_source: before?.status === before?.pane.agent_status ? "herdr" : "probe",
    pane_id: worker.pane_id,
    cleared: Boolean(sent?.attempt.cleared),
    landed: sent?.delivery.state === "confirmed",
    started,
    status: started ? "applied" : sent ? "sent_but_not_started" : "not_sent",
    brief: briefPath,
    common: commonPath,
    pane_label: sent?.label ?? null,
    frozen: sent?.attempt.brief ?? null,
    report: brief.report ?? null,
    repeated: sent?.repeated ?? false,
    composer_checked: sent ? Boolean(sent.delivery.checked) : null,
    error: result instanceof Fault ? result.toJSON() : undefined,
  };
}

/** Refuses the whole round if any worker is busy. After that, each role stands or fails alone. */
export async function applyRound(crew: Crew, seats: Staffed[], options: BriefOptions): Promise<Applied[]> {
  const checked = await Promise.all(
    seats.map(async (seat) => ({ seat, ...(await readiness(crew, seat.worker, seat.brief)) })),
  );
  const busy = checked.flatMap(({ observed, isBusy }) => (observed && isBusy ? observed : []));
  if (busy.length > 0) throw busyFault(busy);
  return await Promise.all(
    checked.map(async ({ seat, observed, isOnIt }) => {
      const resend = options.resend && !isOnIt;
      const result = await caught(() => assign(crew, seat.worker, seat.brief, { ...options, resend }));
      return recordOf(seat, observed, result);
    }),
  );
}

/** The error that goes with a round in which some role did not start. */
export function shortfall(records: Applied[]): Fault | undefined {
  const short = records.filter(({ started }) => !started);
  const [first] = short;
  if (!first) return undefined;
  const stories = short.map(
    ({ role, agent, error }) =>
      `${role}: ${error?.message ?? `${agent} was sent its brief, and no turn began`}`,
  );
  const reads = `Read pane ${first.pane_id}. Repeating the command sends nothing twice; add --resend only if the brief never arrived`;
  return new Fault(first.error?.code ?? "sent_but_not_started", stories.join("; "), {
    next: first.error ? first.error.next : reads,
    details: { roles: short.map(({ role }) => role) },
  });
}
