import type { Command } from "../cli/command.ts";

export const SHARED_COMMANDS: Command[] = [];
