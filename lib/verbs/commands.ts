import type { Command } from "../cli/command.ts";
import { NOTICE_COMMAND } from "../crew/mod.ts";
import { TAP_COMMAND } from "../quota/tap.ts";
import { CAPTURE_COMMAND } from "./capture.ts";
import { REMOVE_WORKTREE_COMMAND } from "./remove-worktree.ts";
import { REPO_COMMAND, TRUST_COMMAND } from "./repo.ts";

/** The verbs of every executable that launches workers. */
export const SHARED_COMMANDS: Command[] = [
  TRUST_COMMAND,
  REPO_COMMAND,
  CAPTURE_COMMAND,
  TAP_COMMAND,
  NOTICE_COMMAND,
  REMOVE_WORKTREE_COMMAND,
];
