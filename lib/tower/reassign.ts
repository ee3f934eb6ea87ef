import { builtInProfile } from "../agents/registry.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { choice, MESSAGE, messageIn, optional, repeated, text, toggle, type Values } from "../cli/options.ts";
import { identifyCommand, recover, requireKind, retire, stopWorker } from "../crew/mod.ts";
import { closeAttempt, latestAttempt } from "../ledger/attempts.ts";
import { caught, Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { PREFERENCES, REPEAT_OPTIONS } from "../verbs/flags.ts";
import { RECOVER_OPTIONS, recoverSelf, recoveryResult } from "../verbs/recover.ts";
import { advance } from "./advance.ts";
import {
  leadTower,
  NAME,
  ownerOf,
  reopenRun,
  type Tower,
  withWorkstream,
  workstreamName,
  workstreamsOf,
} from "./run.ts";
import { type Terms, TIERS, type Workstream } from "./tables.ts";
import { outcomeOf } from "./view.ts";

const CLOSE = toggle("Close the old owner's pane; only on the user's word");

const OPTIONS = {
  name: NAME,
  ...MESSAGE,
  tier: optional(choice(TIERS, "Its new tier; it picks no model")),
  kind: optional(
    text("KIND", "Another CLI, if the user named one; the old model, effort and arguments lapse"),
  ),
  ...PREFERENCES,
  without: repeated(workstreamName("A workstream that it need no longer wait for")),
  close: CLOSE,
  id: REPEAT_OPTIONS.id,
};

/** Stops a workstream's owner, so that it cannot write to a scope that is about to pass to somebody else. */
async function dismiss(tower: Tower, workstream: Workstream, close: boolean): Promise<void> {
  const { crew } = tower;
  const { worker } = ownerOf(tower, workstream) ?? {};
  if (!worker || worker.retired_at) return;
  if (close || worker.stage === "placing") {
    await retire(crew, worker);
    return;
  }
  const stopped = await caught(() => stopWorker(crew, worker));
  if (stopped instanceof Fault) {
    const { code, message, kind, next, details } = stopped;
    throw new Fault(code, message, { kind, details, next: `${next}. Or, if the user agrees, add --close` });
  }
  closeAttempt(crew.ledger, latestAttempt(crew.ledger, worker), "abandoned");
}

async function newTerms(
  tower: Tower,
  { name, terms }: Workstream,
  values: Values<typeof OPTIONS>,
  key: string,
): Promise<Terms> {
  const stray = values.without.find((each) => !terms.after.includes(each));
  if (stray)
    throw new Fault("no_such_dependency", `${name} does not wait for "${stray}"`, {
      next: "Leave that --without out",
    });
  const kind = builtInProfile(values.kind ?? terms.kind).kind;
  const kept: Partial<Terms> = kind === terms.kind ? terms : {};
  const { model = kept.model, effort = kept.effort, args = kept.args, tier = terms.tier } = values;
  await requireKind(tower.crew, kind, { model, effort, args });
  const note =
    (values.message ?? values["message-file"]) ? messageIn(values) : "Check what is there before you go on.";
  const after = terms.after.filter((each) => !values.without.includes(each));
  return { ...terms, kind, model, effort, args, tier, after, handover: { key, note } };
}

export const REASSIGN: Command = command({
  name: "reassign",
  summary: "Stop a workstream's owner, and give the work to a new worker",
  options: OPTIONS,
  notes:
    "The message tells the new owner what happened. It also brings back a dropped workstream, or one whose launch failed.",
  async run(values) {
    const tower = await leadTower();
    const { ledger } = tower.crew;
    const { key } = identifyCommand(tower.crew, ["reassign", JSON.stringify(values)], values.id);
    await withWorkstream(tower, values.name, async (workstream) => {
      if (workstream.terms.handover?.key === key) return;
      const asked = JSON.stringify(await newTerms(tower, workstream, values, key));
      await dismiss(tower, workstream, values.close);
      // A running workstream stays running, so that no held one can take its scope before the new owner starts.
      const state = workstream.state === "running" ? "running" : "held";
      ledger.transaction(() => {
        ledger.update("tower_workstreams", workstream, {
          asked,
          state,
          worker_id: null,
          failure: null,
          note: null,
          closed_at: null,
        });
        reopenRun(tower);
      });
    });
    return answer(await outcomeOf(tower, values.name, await advance(tower)));
  },
});

export const DROP: Command = command({
  name: "drop",
  summary: "Give a workstream up: stop its owner, and free its scope",
  options: { name: NAME, reason: text("TEXT", "Why"), close: CLOSE },
  notes: "What it changed stays in the checkout: `result` lists those files.",
  async run({ name, reason, close }) {
    const tower = await leadTower();
    await withWorkstream(tower, name, async (workstream) => {
      await dismiss(tower, workstream, close);
      const closed_at = workstream.closed_at ?? Date.now();
      tower.crew.ledger.update("tower_workstreams", workstream, {
        state: "dropped",
        note: reason,
        closed_at,
      });
    });
    return answer(await outcomeOf(tower, name, await advance(tower)));
  },
});

export const RECOVER: Command = command({
  name: "recover",
  summary: "Bring back the workstreams' owners, after a crash or a Herdr restart",
  options: RECOVER_OPTIONS,
  notes:
    "Each keeps its name, folder, flags and unfinished turn. A tower in a new pane runs `init --take-over` first.",
  async run(flags) {
    const tower = await leadTower();
    const only = workstreamsOf(tower).flatMap(
      (each) => (each.state !== "dropped" && ownerOf(tower, each)?.worker) || [],
    );
    // Clean-up closes only a pane that still has its role as its label.
    const recoveries = await recover(tower.crew, { ...flags, only, paneLabel: ({ role }) => role });
    const result = recoveryResult(recoveries, flags.yes, recoverSelf, selfLine("wait"));
    return answer({ ok: result.state === "recovered", ...result });
  },
});
