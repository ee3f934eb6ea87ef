import type { Program } from "../cli/command.ts";
import { ENVELOPED } from "../cli/envelope.ts";
import { CHECKS_COMMAND } from "../git/checks.ts";
import { SHARED_COMMANDS } from "../verbs/commands.ts";
import { CLEANUP } from "./cleanup.ts";
import { FINISH, REVIEW, VERIFY } from "./finish.ts";
import { INIT } from "./init.ts";
import { PROMPT } from "./prompt.ts";
import { DROP, REASSIGN, RECOVER } from "./reassign.ts";
import { ACCEPT, RESULT } from "./result.ts";
import { START } from "./start.ts";
import { STATUS, WAIT } from "./status.ts";

export const TOWER_PROGRAM: Program = {
  name: "herd-tower",
  summary: "Run a task as workstreams, each with a worker in a Herdr pane, from one control tower",
  commands: [
    INIT,
    START,
    WAIT,
    STATUS,
    RESULT,
    PROMPT,
    REASSIGN,
    DROP,
    RECOVER,
    ACCEPT,
    VERIFY,
    REVIEW,
    FINISH,
    CLEANUP,
    ...SHARED_COMMANDS,
    CHECKS_COMMAND,
  ],
  ...ENVELOPED,
};
