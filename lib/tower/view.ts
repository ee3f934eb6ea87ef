import type { Envelope } from "../cli/envelope.ts";
import {
  asWorkingOrStalled,
  isOver,
  needsLead,
  overtakenTurns,
  statusNow,
  turnError,
  turnFacts,
  type WorkerStatus,
} from "../crew/mod.ts";
import { Fault, type FaultRecord } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import type { Launches } from "./advance.ts";
import { blockersOf } from "./blockers.ts";
import { assignmentsOf, ownerOf, type Tower, workstreamsOf } from "./run.ts";
import { isOpen, type Workstream } from "./tables.ts";

/** A workstream, and its owner's status while it runs. */
export interface WorkstreamStatus {
  workstream: Workstream;
  status: WorkerStatus | undefined;
}

export type Action = "wait" | "review" | "inspect" | "none";

export function withStatuses(workstreams: Workstream[], statuses: WorkerStatus[]): WorkstreamStatus[] {
  return workstreams.map((workstream) => {
    const found =
      workstream.state === "running" && statuses.find(({ worker }) => worker.id === workstream.worker_id);
    return { workstream, status: found || undefined };
  });
}

export async function workstreamsNow(tower: Tower, workstreams: Workstream[]): Promise<WorkstreamStatus[]> {
  return withStatuses(
    workstreams,
    (await statusNow(tower.crew, assignmentsOf(tower, workstreams))).map(asWorkingOrStalled),
  );
}

function errorOf(
  { workstream, status }: WorkstreamStatus,
  all: Workstream[],
): Fault | FaultRecord | undefined {
  const { name, state, failure } = workstream;
  const reassign = selfLine("reassign", "--name", name);
  if (status) {
    return turnError(status, {
      wait: selfLine("wait"),
      resend: selfLine("result", "--name", name, "--resend"),
      nudge: selfLine("prompt", "--name", name, "--message", "Go on with your task"),
      replace:
        status.limit || status.failure?.remedy === "sign_in"
          ? `${reassign} --kind <the user's choice>`
          : reassign,
      recover: selfLine("recover"),
    });
  }
  if (state !== "held") return undefined;
  if (failure) {
    const fault: FaultRecord = JSON.parse(failure);
    return { ...fault, next: `${fault.next ?? "Put the cause right"}. To launch it again: ${reassign}` };
  }
  const dropped = blockersOf(workstream, all).find(({ why }) => why === "dependency_dropped");
  return (
    dropped &&
    new Fault("dependency_dropped", `${name} waits for ${dropped.on}, which was dropped`, {
      next: `Drop it too, or let it go ahead: ${reassign} --without ${dropped.on}`,
    })
  );
}

export function actionFor(seen: WorkstreamStatus, all: Workstream[]): Action {
  const { workstream, status } = seen;
  if (status) return isOver(status) ? "review" : needsLead(status) ? "inspect" : "wait";
  if (errorOf(seen, all)) return "inspect";
  return isOpen(workstream) ? "wait" : "none";
}

export function summaryOf(tower: Tower, seen: WorkstreamStatus, all: Workstream[]): Record<string, unknown> {
  const { workstream, status } = seen;
  const { kind, role, tier, model, effort } = workstream.terms;
  const owner = ownerOf(tower, workstream);
  const blockers = workstream.state === "held" ? blockersOf(workstream, all) : [];
  const usesDefaults = workstream.state === "running" && tier === "maximum" && !model && !effort;
  const action = actionFor(seen, all);
  const prompt = (...flags: string[]): string => selfLine("prompt", "--name", workstream.name, ...flags);
  return {
    name: workstream.name,
    state: workstream.state,
    action,
    ...{ kind, role, tier, model, effort },
    agent: owner?.worker.name,
    pane_id: owner?.worker.pane_id,
    ...(status && {
      ...turnFacts(status),
      unconfirmed_messages: overtakenTurns(tower.crew, status, prompt, action === "review"),
    }),
    held_by: blockers.length > 0 ? blockers : undefined,
    note: usesDefaults
      ? "No model or effort was named, so it runs at the CLI's own defaults"
      : (workstream.note ?? undefined),
    error: errorOf(seen, all),
  };
}

/** The result of a verb that acted on one workstream, with any others that were launched because of it. */
export async function outcomeOf(
  tower: Tower,
  name: string,
  launched: Launches = new Map(),
): Promise<Envelope> {
  const all = workstreamsOf(tower);
  const seen = await workstreamsNow(
    tower,
    all.filter((each) => each.name === name || launched.has(each.name)),
  );
  const summaries = seen.map(
    (each): Record<string, unknown> => ({
      ...summaryOf(tower, each, all),
      posture: launched.get(each.workstream.name),
    }),
  );
  const own = summaries.find((each) => each.name === name);
  const others = summaries.filter((each) => each !== own);
  return { ok: !own?.error, ...own, launched: others.length > 0 ? others : undefined };
}
