import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { Fault } from "../cli/fault.ts";
import { optional, text } from "../cli/options.ts";
import { selfLine } from "../cli/shell.ts";
import { isOver } from "../crew/turn-wait.ts";
import { advance } from "./advance.ts";
import { changesOf } from "./changes.ts";
import { lookAt } from "./result.ts";
import { leadTower, NAME, withStream } from "./run.ts";
import { outcomeOf } from "./view.ts";

export const ACCEPT: Command = command({
  name: "accept",
  summary: "Accept a workstream's result, point out changes outside its scope, and launch what waited for it",
  options: { name: NAME, note: optional(text("TEXT", "Anything to keep on record")) },
  notes:
    "`outside_scope` lists changed files that no workstream of the time may change. They do not stop the acceptance.",
  async run({ name, note }) {
    const tower = await leadTower();
    const changes = await withStream(tower, name, async (stream) => {
      if (stream.state === "accepted") return await changesOf(tower, stream);
      const standing = stream.state === "running" ? (await lookAt(tower, stream)).standing : undefined;
      if (!standing || !isOver(standing)) {
        throw new Fault(
          "no_result",
          `${name} has no result to accept: it is ${standing?.outcome ?? stream.state}`,
          {
            next: selfLine("result", "--name", name),
          },
        );
      }
      const found = await changesOf(tower, stream);
      tower.crew.ledger.update("tower_workstreams", stream, {
        state: "accepted",
        note,
        closed_at: Date.now(),
      });
      return found;
    });
    return answer({ ...(await outcomeOf(tower, name, await advance(tower))), ...changes });
  },
});
