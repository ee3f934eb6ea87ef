import type { Program } from "../cli/command.ts";
import { CHECKS_COMMAND } from "../git/checks.ts";
import { SETUP_COMMAND } from "../git/provision.ts";
import { toJson } from "../util/output.ts";
import { SHARED_COMMANDS } from "../verbs/commands.ts";
import { DRIVER_COMMANDS } from "./driver/commands.ts";
import { GATE_COMMAND } from "./gate/gate-command.ts";
import { RELEASE_COMMAND } from "./release/command.ts";
import { SEATING_COMMANDS } from "./seating/commands.ts";
import { STEP_COMMANDS } from "./steps/commands.ts";

export const TEAMLEAD: Program = {
  name: "teamlead.sh",
  summary: "Lead a developer, a reviewer and a tester from a task to a gated merge.",
  commands: [
    ...DRIVER_COMMANDS,
    GATE_COMMAND,
    RELEASE_COMMAND,
    ...SEATING_COMMANDS,
    ...STEP_COMMANDS,
    ...SHARED_COMMANDS,
    SETUP_COMMAND,
    CHECKS_COMMAND,
  ],
  exits: { usage: 2, precondition: 1, invalid: 1, tool: 1 },
  describe: ({ code, message, details, next }) => toJson({ error: code, message, details, next }),
};
