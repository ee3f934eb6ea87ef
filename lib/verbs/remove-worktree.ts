import { existsSync } from "node:fs";
import { type Command, command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import { removeWorktree } from "../git/removal.ts";
import { canonical } from "../util/paths.ts";

export const REMOVE_WORKTREE_COMMAND: Command = command({
  name: "remove-worktree",
  summary: "Remove a linked worktree, unless that would lose work; its branch stays",
  options: { folder: positional(text("DIR", "The worktree")) },
  notes:
    "Unlike `git worktree remove`, it moves ignored files of unknown worth to a trash folder for 7 days.",
  async run({ folder }) {
    const worktree = canonical(folder);
    const removed = existsSync(worktree);
    return { json: { ok: true, worktree, removed, trash: await removeWorktree(worktree) } };
  },
});
