import type { Envelope } from "../cli/envelope.ts";
import { Fault, type FaultRecord } from "../cli/fault.ts";
import { selfLine } from "../cli/shell.ts";
import { overtakenTurns } from "../crew/overtaken.ts";
import type { Standing } from "../crew/tracker.ts";
import { factsOfTurn, troubleWith } from "../crew/turn-result.ts";
import { asBegun, glanceAtTurns, isOver, needsLead, type Owing } from "../crew/turn-wait.ts";
import { holdsOn } from "./holds.ts";
import { ownerOf, postureOf, streamsOf, type Tower } from "./run.ts";
import { isOpen, type Workstream } from "./tables.ts";

/** A workstream, and how its owner stands while it runs. */
export interface Seen {
  stream: Workstream;
  standing: Standing | undefined;
}

export type Action = "wait" | "review" | "inspect" | "none";

export function owingOf(tower: Tower, streams: Workstream[]): Owing[] {
  const owners = streams.map((stream) => (stream.state === "running" ? ownerOf(tower, stream) : undefined));
  return owners.flatMap((owner) => (owner?.attempt ? owner : []));
}

export function paired(streams: Workstream[], standings: Standing[]): Seen[] {
  return streams.map((stream) => ({
    stream,
    standing: standings.find(({ worker }) => worker.id === stream.worker_id),
  }));
}

export async function glanceAtStreams(tower: Tower, streams: Workstream[]): Promise<Seen[]> {
  return paired(streams, (await glanceAtTurns(tower.crew, owingOf(tower, streams))).map(asBegun));
}

function errorOf(
  tower: Tower,
  { stream, standing }: Seen,
  all: Workstream[],
): Fault | FaultRecord | undefined {
  const { name, state, failure } = stream;
  const reassign = selfLine("reassign", "--name", name);
  if (standing) {
    const remedies = {
      wait: selfLine("wait"),
      resend: selfLine("result", "--name", name, "--resend"),
      nudge: selfLine("prompt", "--name", name, "--message", "Go on with your task"),
      replace: standing.outcome === "out_of_quota" ? `${reassign} --kind <the user's choice>` : reassign,
    };
    return troubleWith(tower.crew.ledger, standing, remedies);
  }
  if (state !== "held") return undefined;
  if (failure) {
    const fault: FaultRecord = JSON.parse(failure);
    return { ...fault, next: `${fault.next ?? "Put the cause right"}. To launch it again: ${reassign}` };
  }
  const dropped = holdsOn(stream, all).find(({ why }) => why === "dependency_dropped");
  return (
    dropped &&
    new Fault("dependency_dropped", `${name} waits for ${dropped.on}, which was dropped`, {
      next: `Drop it too, or let it go ahead: ${reassign} --without ${dropped.on}`,
    })
  );
}

export function actionFor(tower: Tower, seen: Seen, all: Workstream[]): Action {
  const { stream, standing } = seen;
  if (standing) return isOver(standing) ? "review" : needsLead(standing) ? "inspect" : "wait";
  if (errorOf(tower, seen, all)) return "inspect";
  return isOpen(stream) ? "wait" : "none";
}

export function summaryOf(tower: Tower, seen: Seen, all: Workstream[]): Record<string, unknown> {
  const { stream, standing } = seen;
  const { kind, role, tier, model, effort } = stream.terms;
  const owner = ownerOf(tower, stream);
  const holds = stream.state === "held" ? holdsOn(stream, all) : [];
  const usesDefaults = stream.state === "running" && tier === "maximum" && !model && !effort;
  const action = actionFor(tower, seen, all);
  const prompt = (...flags: string[]): string => selfLine("prompt", "--name", stream.name, ...flags);
  return {
    name: stream.name,
    state: stream.state,
    action,
    ...{ kind, role, tier, model, effort },
    agent: owner?.worker.name,
    pane_id: owner?.worker.pane_id,
    ...(standing && {
      ...factsOfTurn(tower.crew.ledger, standing),
      unconfirmed_messages: overtakenTurns(tower.crew, standing, prompt, action === "review"),
    }),
    held_by: holds.length > 0 ? holds : undefined,
    note: usesDefaults
      ? "No model or effort was named, so it runs at the CLI's own defaults"
      : (stream.note ?? undefined),
    error: errorOf(tower, seen, all),
  };
}

/** The answer of a verb that acted on one workstream, with the others that it thereby set going. */
export async function outcomeOf(tower: Tower, name: string, launched: string[]): Promise<Envelope> {
  const all = streamsOf(tower);
  const seen = await glanceAtStreams(
    tower,
    all.filter((each) => each.name === name || launched.includes(each.name)),
  );
  const summaries = seen.map((each): Record<string, unknown> => {
    const isNew = each.standing && launched.includes(each.stream.name);
    return {
      ...summaryOf(tower, each, all),
      posture: isNew ? postureOf(tower, each.stream.terms).says : undefined,
    };
  });
  const own = summaries.find((each) => each.name === name);
  const others = summaries.filter((each) => each !== own);
  return { ok: !own?.error, ...own, launched: others.length > 0 ? others : undefined };
}
