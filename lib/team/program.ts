import type { Program } from "../cli/command.ts";
import { SETUP_COMMAND } from "../git/provision.ts";
import { SHARED_COMMANDS } from "../verbs/commands.ts";
import { ADOPT } from "./commands/adopt.ts";
import { BOARD } from "./commands/board.ts";
import { INBOX } from "./commands/inbox.ts";
import { KILL } from "./commands/kill.ts";
import { MSG } from "./commands/msg.ts";
import { ACTION, HOOK } from "./commands/plugin.ts";
import { RECOVER } from "./commands/recover.ts";
import { REPORT } from "./commands/report.ts";
import { SPAWN } from "./commands/spawn.ts";
import { STATUS } from "./commands/status.ts";
import { WAIT } from "./commands/wait.ts";
import { faultLines } from "./render.ts";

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
