import type { Command } from "../../cli/command.ts";

export const DRIVER_COMMANDS: Command[] = [];
