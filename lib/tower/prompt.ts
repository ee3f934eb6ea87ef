import { checkedText } from "../briefs/pointer.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { MESSAGE, messageIn } from "../cli/options.ts";
import { beginTurn, blockedFault, identifyCommand, requireObservation } from "../crew/mod.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { REPEAT_OPTIONS, UNCHECKED } from "../verbs/flags.ts";
import { blockersOf } from "./blockers.ts";
import {
  folderOf,
  leadTower,
  NAME,
  ownerOf,
  reopenRun,
  type Tower,
  withWorkstream,
  workstreamsOf,
} from "./run.ts";
import type { Workstream } from "./tables.ts";
import { outcomeOf } from "./view.ts";

function reopen(tower: Tower, workstream: Workstream): void {
  const { ledger } = tower.crew;
  ledger.transaction(() => {
    const rival = blockersOf(workstream, workstreamsOf(tower)).find(({ why }) => why === "scope_overlap");
    if (rival) {
      const message = `${rival.on} is working in the scope of ${workstream.name}, so nothing was sent`;
      throw new Fault("scope_overlap", message, {
        next: `Accept or drop ${rival.on} first`,
      });
    }
    ledger.update("tower_workstreams", workstream, { state: "running", closed_at: null, note: null });
    reopenRun(tower);
  });
}

export const PROMPT: Command = command({
  name: "prompt",
  summary: "Send a workstream's owner a follow-up, without waiting for the answer",
  options: {
    name: NAME,
    ...MESSAGE,
    unchecked: UNCHECKED,
    ...REPEAT_OPTIONS,
  },
  notes: "An accepted workstream runs again, and must be accepted again.",
  async run(values) {
    const tower = await leadTower();
    const { name, resend, unchecked } = values;
    const text = checkedText(messageIn(values));
    const identity = identifyCommand(tower.crew, ["prompt", name, text], values.id);
    const { state } = await withWorkstream(tower, name, async (workstream) => {
      const owner = ownerOf(tower, workstream);
      if (!owner?.attempt || workstream.state === "dropped") {
        throw new Fault("no_owner", `${name} is ${workstream.state}, and has no owner at work`, {
          next: workstream.state === "dropped" ? selfLine("reassign", "--name", name) : selfLine("wait"),
        });
      }
      if (workstream.state === "accepted") {
        // A follow-up that is refused must leave the workstream accepted.
        const observed = await requireObservation(tower.crew, owner.worker);
        if (observed.status === "blocked") throw blockedFault(observed);
        reopen(tower, workstream);
      }
      const turn = { folder: folderOf(tower.run, workstream), key: identity.key, text };
      return await beginTurn(tower.crew, owner.worker, turn, { resend, unchecked });
    });
    if (state === "unconfirmed") identity.keepOpen();
    return answer({ ...(await outcomeOf(tower, name)), id: identity.id });
  },
});
