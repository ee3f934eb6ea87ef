import type { Program } from "../cli/command.ts";
import { ENVELOPED } from "../cli/envelope.ts";
import { SETUP_COMMAND } from "../git/provision.ts";
import { SHARED_COMMANDS } from "../verbs/commands.ts";
import { ASSIGN, HANDOFF } from "./assign.ts";
import { COLLECT, RESULT } from "./collect.ts";
import { DOCTOR, MODELS, WHOAMI } from "./doctor.ts";
import { NOTE } from "./field-guide.ts";
import { RECOVER } from "./recover.ts";
import { SEND } from "./send.ts";
import { LIST, STATUS, WATCH } from "./status.ts";
import { STOP } from "./stop.ts";

export const DISPATCH_PROGRAM: Program = {
  name: "herd-dispatch",
  summary: "Hand tasks to other coding CLIs in Herdr panes, and collect their answers",
  commands: [
    DOCTOR,
    WHOAMI,
    LIST,
    MODELS,
    ASSIGN,
    HANDOFF,
    SEND,
    COLLECT,
    WATCH,
    STATUS,
    RESULT,
    STOP,
    RECOVER,
    NOTE,
    ...SHARED_COMMANDS,
    SETUP_COMMAND,
  ],
  ...ENVELOPED,
};
