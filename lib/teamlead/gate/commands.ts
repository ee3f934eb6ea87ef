import { type Command, command } from "../../cli/command.ts";
import { positional, text } from "../../cli/options.ts";
import { RUNNER_VERB } from "./checks.ts";
import { GATE_COMMAND } from "./gate-command.ts";
import { runChecks } from "./runner.ts";

const RUNNER_COMMAND = command({
  name: RUNNER_VERB,
  summary: "Run one commit's checks; the gate starts this, detached",
  hidden: true,
  options: { folder: positional(text("DIR", "The folder that describes the run")) },
  async run({ folder }) {
    await runChecks(folder);
    return {};
  },
});

export const GATE_COMMANDS: Command[] = [GATE_COMMAND, RUNNER_COMMAND];
