import { existsSync } from "node:fs";
import { fill } from "../briefs/template.ts";
import { caught, Fault, isOutage } from "../cli/fault.ts";
import { makeIgnored } from "../crew/delegate.ts";
import { launch } from "../crew/launch.ts";
import { lookAtAll } from "../crew/look.ts";
import { drainSeen } from "../crew/queue.ts";
import { numbered, reserve } from "../crew/reserve.ts";
import { retire } from "../crew/retire.ts";
import { beginTurn } from "../crew/turn.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import { withLock } from "../ledger/lock.ts";
import { queuedFor } from "../ledger/messages.ts";
import { holdsOn } from "./holds.ts";
import { filesOf, folderOf, lockOf, markOf, ownerOf, requireStream, streamsOf, type Tower } from "./run.ts";
import type { Workstream } from "./tables.ts";
import TEMPLATE from "./workstream-brief.md" with { type: "text" };

const NOTE = `Do the work yourself: start no other agents, and type into no other pane.
End by writing the answer file: what you changed, how you verified it and with what result, and what is left open.`;

const listed = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

function briefFor(tower: Tower, { name, terms }: Workstream): string {
  const inputs = terms.after.map((each) => {
    const input = requireStream(tower, each);
    const report = ownerOf(tower, input)?.attempt?.report;
    return `${each}: ${input.terms.deliverable}${report && existsSync(report) ? ` (its owner's account is in ${report})` : ""}`;
  });
  return fill(TEMPLATE, {
    NAME: name,
    ROLE: terms.role,
    OBJECTIVE: terms.objective,
    ACCESS: terms.readOnly ? "read" : "write",
    TOP: tower.run.top,
    SCOPE: listed(terms.scope),
    DELIVERABLE: terms.deliverable,
    VERIFICATION: terms.verification,
    BOUNDARIES: terms.boundaries ?? "",
    INPUTS: listed(inputs),
    HANDOVER: terms.handover?.note ?? "",
  }).text;
}

async function bringUp(tower: Tower, stream: Workstream): Promise<void> {
  const { crew, run } = tower;
  const { kind, role, model, effort, args, handover } = stream.terms;
  const key = `workstream:${stream.id}:${handover?.key ?? ""}`;
  const folder = folderOf(run, stream);
  makeIgnored(filesOf(run));
  const mark = stream.mark ?? (await markOf(run));
  const worker = await reserve(crew, {
    names: numbered(`t${run.id}-${stream.name}`),
    kind,
    key,
    task: stream.name,
    role,
  });
  crew.ledger.update("tower_workstreams", stream, {
    mark,
    worker_id: worker.id,
    started_at: stream.started_at ?? Date.now(),
  });
  try {
    await launch(crew, worker, {
      model,
      effort,
      args,
      cwd: run.cwd,
      place: { tab: role },
      paneLabel: role,
      writable: [folder],
    });
    await beginTurn(crew, worker, { folder, key, text: briefFor(tower, stream), note: NOTE });
  } catch (error) {
    if (latestDelivery(crew.ledger, worker)?.entered) return;
    if (!isOutage(error)) await caught(() => retire(crew, worker));
    throw error;
  }
}

const lacksTurn = (tower: Tower, stream: Workstream): boolean =>
  stream.state === "running" && !ownerOf(tower, stream)?.attempt;

/** A command that was killed as it briefed one workstream's owner may be about another workstream. */
async function resumeBriefs(tower: Tower, launching: Workstream[]): Promise<void> {
  const { crew } = tower;
  const waiting = streamsOf(tower)
    .filter(({ id, state }) => state === "running" && !launching.some((each) => each.id === id))
    .flatMap((stream) => ownerOf(tower, stream)?.worker ?? [])
    .filter((worker) => queuedFor(crew.ledger, worker).length > 0);
  if (waiting.length > 0) await drainSeen(crew, await lookAtAll(crew, waiting));
}

/** Launches every workstream that nothing holds, side by side, and any whose launch was killed. Gives their names. */
export async function advance(tower: Tower): Promise<string[]> {
  const { ledger } = tower.crew;
  const due = ledger.transaction(() => {
    const all = streamsOf(tower);
    const free = all.filter(
      (each) => each.state === "held" && !each.failure && holdsOn(each, all).length === 0,
    );
    for (const stream of free) ledger.update("tower_workstreams", stream, { state: "running" });
    return all.filter((each) => lacksTurn(tower, each));
  });
  const launches = due.map((each) =>
    withLock(lockOf(each), async () => {
      const stream = requireStream(tower, each.name);
      const fault = lacksTurn(tower, stream) && (await caught(() => bringUp(tower, stream)));
      if (!(fault instanceof Fault)) return;
      if (isOutage(fault)) throw fault;
      ledger.update("tower_workstreams", stream, {
        state: "held",
        worker_id: null,
        failure: JSON.stringify(fault),
      });
    }),
  );
  await Promise.all([...launches, resumeBriefs(tower, due)]);
  return due.map(({ name }) => name);
}
