import type { Profile } from "../profile.ts";

export const cursor: Profile = {
  kind: "cursor",
  aliases: ["cursor-agent"],
  checked: false,
  minColumns: 48,
  launch: {
    executable: "cursor-agent",
    entrusted: {
      flags: ["--yolo", "--sandbox", "disabled"],
      means: "commands run without asking, unsandboxed",
    },
    prompts: "folder trust, in each new worktree, and commands prompt as Cursor's own settings say",
    model: (id) => ["--model", id],
  },
};
