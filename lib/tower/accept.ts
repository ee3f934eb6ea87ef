import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { optional, text } from "../cli/options.ts";
import { isOver } from "../crew/mod.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { advance } from "./advance.ts";
import { changesOf } from "./changes.ts";
import { lookAt } from "./result.ts";
import { leadTower, NAME, withWorkstream } from "./run.ts";
import { outcomeOf } from "./view.ts";

export const ACCEPT: Command = command({
  name: "accept",
  summary: "Accept a workstream's result, point out changes outside its scope, and launch what waited for it",
  options: { name: NAME, note: optional(text("TEXT", "Anything to keep on record")) },
  notes:
    "`outside_scope` lists changed files that no workstream of the time may change. They do not stop the acceptance.",
  async run({ name, note }) {
    const tower = await leadTower();
    const changes = await withWorkstream(tower, name, async (workstream) => {
      if (workstream.state === "accepted") return await changesOf(tower, workstream);
      const status = workstream.state === "running" ? (await lookAt(tower, workstream)).status : undefined;
      if (!status || !isOver(status)) {
        throw new Fault(
          "no_result",
          `${name} has no result to accept: it is ${status?.outcome ?? workstream.state}`,
          {
            next: selfLine("result", "--name", name),
          },
        );
      }
      const found = await changesOf(tower, workstream);
      tower.crew.ledger.update("tower_workstreams", workstream, {
        state: "accepted",
        note,
        closed_at: Date.now(),
      });
      return found;
    });
    return answer({ ...(await outcomeOf(tower, name, await advance(tower))), ...changes });
  },
});
