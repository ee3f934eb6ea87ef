import { checkedText } from "../briefs/pointer.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { Fault } from "../cli/fault.ts";
import { MESSAGE, messageIn } from "../cli/message.ts";
import { selfLine } from "../cli/shell.ts";
import { UNCHECKED } from "../crew/flags.ts";
import { requireSight } from "../crew/look.ts";
import { blockedFault } from "../crew/obstacle.ts";
import { identify, REPEAT_OPTIONS } from "../crew/repeat.ts";
import { beginTurn } from "../crew/turn.ts";
import { holdsOn } from "./holds.ts";
import { folderOf, leadTower, NAME, ownerOf, streamsOf, type Tower, withStream } from "./run.ts";
import type { Workstream } from "./tables.ts";
import { outcomeOf } from "./view.ts";

function reopen(tower: Tower, stream: Workstream): void {
  const { ledger } = tower.crew;
  ledger.transaction(() => {
    const rival = holdsOn(stream, streamsOf(tower)).find(({ why }) => why === "scope_overlap");
    if (rival) {
      throw new Fault(
        "scope_overlap",
        `${rival.on} is working in the scope of ${stream.name}, so nothing was sent`,
        {
          next: `Accept or drop ${rival.on} first`,
        },
      );
    }
    ledger.update("tower_workstreams", stream, { state: "running", closed_at: null, note: null });
    ledger.update("tower_runs", tower.run, { finished_at: null });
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
    const identity = identify(tower.crew, ["prompt", name, text], values.id);
    const { state } = await withStream(tower, name, async (stream) => {
      const owner = ownerOf(tower, stream);
      if (!owner?.attempt || stream.state === "dropped") {
        throw new Fault("no_owner", `${name} is ${stream.state}, and has no owner at work`, {
          next: stream.state === "dropped" ? selfLine("reassign", "--name", name) : selfLine("wait"),
        });
      }
      if (stream.state === "accepted") {
        // A follow-up that is refused must leave the workstream accepted.
        const sight = await requireSight(tower.crew, owner.worker);
        if (sight.status === "blocked") throw blockedFault(sight);
        reopen(tower, stream);
      }
      const turn = { folder: folderOf(tower.run, stream), key: identity.key, text };
      return await beginTurn(tower.crew, owner.worker, turn, { resend, unchecked });
    });
    if (state === "unconfirmed") identity.keepOpen();
    return answer({ ...(await outcomeOf(tower, name, [])), id: identity.id });
  },
});
