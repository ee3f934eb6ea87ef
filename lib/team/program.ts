import type { Program } from "../cli/command.ts";
import { SETUP_COMMAND } from "../git/provision.ts";
import { SHARED_COMMANDS } from "../verbs/commands.ts";
import { ADOPT } from "./adopt.ts";
import { BOARD } from "./board.ts";
import { INBOX, REPORT } from "./inbox.ts";
import { KILL } from "./kill.ts";
import { MSG } from "./msg.ts";
import { ACTION, HOOK } from "./plugin.ts";
import { RECOVER } from "./recover.ts";
import { SPAWN } from "./spawn.ts";
import { STATUS } from "./status.ts";
import { faultLines } from "./verb.ts";
import { WAIT } from "./wait.ts";

const NAME = "herdr-agent-team";

export const TEAM_PROGRAM: Program = {
  name: NAME,
  summary: "Run a team of coding agents, each in a Herdr workspace of its own",
  commands: [
    SPAWN,
    ADOPT,
    STATUS,
    WAIT,
    INBOX,
    REPORT,
    MSG,
    KILL,
    RECOVER,
    BOARD,
    HOOK,
    ACTION,
    ...SHARED_COMMANDS,
    SETUP_COMMAND,
  ],
  exits: { usage: 1, precondition: 1, invalid: 1, tool: 1 },
  describe: (fault) => faultLines(NAME, fault.toJSON()).join("\n"),
};
