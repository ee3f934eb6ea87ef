import type { Command } from "../../cli/command.ts";

export const GATE_COMMANDS: Command[] = [];
