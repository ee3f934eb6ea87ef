import type { Command } from "../../cli/command.ts";

export const STEP_COMMANDS: Command[] = [];
