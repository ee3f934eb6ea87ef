import { type Command, command, type Program } from "../cli/command.ts";
import { completionScript, SHELLS } from "../cli/completions.ts";
import { choice, positional } from "../cli/options.ts";
import { TEAMLEAD } from "../teamlead/program.ts";
import { DOCTOR } from "./doctor.ts";
import { INIT } from "./init/init.ts";
import { TRIAL_COMMAND } from "./init/trial.ts";
import { EXITS } from "./verb.ts";

const COMPLETIONS: Command = command({
  name: "completions",
  summary: "Print the script with which a shell completes drover's verbs, flags and tasks",
  options: { shell: positional(choice(SHELLS, "bash, zsh or fish")) },
  notes: `bash, in ~/.bashrc: eval "$(drover completions bash)"
zsh, in ~/.zshrc after compinit: eval "$(drover completions zsh)"
fish, in config.fish: drover completions fish | source`,
  run: ({ shell }) => ({ text: completionScript(shell, DROVER, {}) }),
});

export const DROVER: Program = {
  name: "drover",
  summary: "Hand tasks to a team of coding agents, and see what they need and what they have done.",
  commands: [
    INIT,
    DOCTOR,
    COMPLETIONS,
    TRIAL_COMMAND,
    // The team lead's code starts its background jobs, and a worker's status line, with the running executable.
    ...TEAMLEAD.commands.filter(({ hidden }) => hidden),
  ],
  exits: EXITS,
};
