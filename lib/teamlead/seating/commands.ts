import type { Command } from "../../cli/command.ts";

export const SEATING_COMMANDS: Command[] = [];
