import { existsSync } from "node:fs";
import { fill } from "../briefs/template.ts";
import { beginTurn, launch, numbered, reserve, retire, statusNow } from "../crew/mod.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import { withLock } from "../ledger/lock.ts";
import { queuedFor } from "../ledger/messages.ts";
import { caught, Fault, isOutage } from "../util/fault.ts";
import { makeIgnored } from "../util/files.ts";
import { blockersOf } from "./blockers.ts";
import {
  assignmentsOf,
  filesOf,
  folderOf,
  lockOf,
  markOf,
  ownerOf,
  requireWorkstream,
  type Tower,
  workstreamsOf,
} from "./run.ts";
import type { Workstream } from "./tables.ts";
import TEMPLATE from "./workstream-brief.md" with { type: "text" };

const NOTE = `Do the work yourself: start no other agents, and type into no other pane.
Finish by writing the answer file that is named below. Say in it what you changed, how you verified it and with what result, and what is left open.`;

/** The workstreams that one command set out to launch, by name, each with the posture of its worker if that started. */
export type Launches = Map<string, string | undefined>;

const listed = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

function briefFor(tower: Tower, { name, terms }: Workstream): string {
  const inputs = terms.after.map((each) => {
    const input = requireWorkstream(tower, each);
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

async function bringUp(tower: Tower, workstream: Workstream, launched: Launches): Promise<void> {
  const { crew, run } = tower;
  const { kind, role, model, effort, args, handover } = workstream.terms;
  const key = `workstream:${workstream.id}:${handover?.key ?? ""}`;
  const folder = folderOf(run, workstream);
  makeIgnored(filesOf(run));
  const mark = workstream.mark ?? (await markOf(run));
  const worker = await reserve(crew, {
    names: numbered(`t${run.id}-${workstream.name}`),
    kind,
    key,
    task: workstream.name,
    role,
  });
  crew.ledger.update("tower_workstreams", workstream, {
    mark,
    worker_id: worker.id,
    started_at: workstream.started_at ?? Date.now(),
  });
  try {
    const { posture } = await launch(crew, worker, {
      model,
      effort,
      args,
      cwd: run.cwd,
      place: { tab: role },
      paneLabel: role,
      writable: [folder],
    });
    launched.set(workstream.name, posture.says);
    await beginTurn(crew, worker, { folder, key, text: briefFor(tower, workstream), note: NOTE });
  } catch (error) {
    if (latestDelivery(crew.ledger, worker)?.entered) return;
    if (!isOutage(error)) await caught(() => retire(crew, worker));
    throw error;
  }
}

const lacksTurn = (tower: Tower, workstream: Workstream): boolean =>
  workstream.state === "running" && !ownerOf(tower, workstream)?.attempt;

/** Sends briefs that a killed command left queued. It may have been briefing another workstream than the one it named. */
async function resumeBriefs(tower: Tower, launching: Workstream[]): Promise<void> {
  const { crew } = tower;
  const others = workstreamsOf(tower).filter(({ id }) => !launching.some((each) => each.id === id));
  const waiting = assignmentsOf(tower, others).filter(
    ({ worker }) => queuedFor(crew.ledger, worker, 1).length > 0,
  );
  // A look at a worker sends what is queued for it.
  await statusNow(crew, waiting);
}

/** Launches, in parallel, every workstream that nothing blocks any more, and any whose launch was killed. */
export async function advance(tower: Tower): Promise<Launches> {
  const { ledger } = tower.crew;
  const due = ledger.transaction(() => {
    const all = workstreamsOf(tower);
    const free = all.filter(
      (each) => each.state === "held" && !each.failure && blockersOf(each, all).length === 0,
    );
    for (const workstream of free) ledger.update("tower_workstreams", workstream, { state: "running" });
    return all.filter((each) => lacksTurn(tower, each));
  });
  const launched: Launches = new Map(due.map(({ name }) => [name, undefined]));
  const launches = due.map((each) =>
    withLock(lockOf(each), async () => {
      const workstream = requireWorkstream(tower, each.name);
      const fault =
        lacksTurn(tower, workstream) && (await caught(() => bringUp(tower, workstream, launched)));
      if (!(fault instanceof Fault)) return;
      if (isOutage(fault)) throw fault;
      ledger.update("tower_workstreams", workstream, {
        state: "held",
        worker_id: null,
        failure: JSON.stringify(fault),
      });
    }),
  );
  await Promise.all([...launches, resumeBriefs(tower, due)]);
  return launched;
}
