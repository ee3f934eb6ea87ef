import { type Command, command, type Program } from "../cli/command.ts";
import { completionScript, SHELLS } from "../cli/completions.ts";
import { choice, positional } from "../cli/options.ts";
import { endedTasks, openTasks } from "../teamlead/mod.ts";
import { TEAMLEAD } from "../teamlead/program.ts";
import { ANSWER_COMMAND } from "./answer.ts";
import { BOARD } from "./board.ts";
import { openLedger } from "./context.ts";
import { DOCTOR } from "./doctor.ts";
import { GC } from "./gc/gc.ts";
import { HOOK } from "./hook.ts";
import { INIT } from "./init/init.ts";
import { TRIAL_COMMAND } from "./init/trial.ts";
import { RUN } from "./run/run.ts";
import { SHOW } from "./show.ts";
import { STATUS } from "./status/status.ts";
import { STOP } from "./stop.ts";
import { EXITS } from "./verb.ts";

const ENDED_OFFERED = 20;

const TASK_NAMES: Command = command({
  name: "task-names",
  summary: "List the open tasks and the latest that ended, for a shell to complete",
  hidden: true,
  options: {},
  run() {
    const ledger = openLedger();
    const names = [...openTasks(ledger), ...endedTasks(ledger, ENDED_OFFERED)].map(({ name }) => name);
    return { text: [...new Set(names)].join("\n") };
  },
});

const COMPLETIONS: Command = command({
  name: "completions",
  summary: "Print the completion script for bash, zsh or fish",
  options: { shell: positional(choice(SHELLS, "bash, zsh or fish")) },
  notes: `bash, in ~/.bashrc: eval "$(drover completions bash)"
zsh, in ~/.zshrc after compinit: eval "$(drover completions zsh)"
fish, in config.fish: drover completions fish | source`,
  run: ({ shell }) => ({ text: completionScript(shell, DROVER, { TASK: TASK_NAMES.name }) }),
});

export const DROVER: Program = {
  name: "drover",
  summary: "Hand tasks to a team of coding agents, and see what they need and have done.",
  commands: [
    STATUS,
    INIT,
    RUN,
    ANSWER_COMMAND,
    SHOW,
    BOARD,
    STOP,
    GC,
    DOCTOR,
    COMPLETIONS,
    TASK_NAMES,
    HOOK,
    TRIAL_COMMAND,
    // The team lead's code starts its background jobs, and a worker's status line, with the running executable.
    ...TEAMLEAD.commands.filter(({ hidden }) => hidden),
  ],
  defaultVerb: "status",
  exits: EXITS,
};
