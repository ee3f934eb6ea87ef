import { type Model, rowsBelow } from "../catalog.ts";
import type { Profile } from "../profile.ts";

function parseModels(output: string): Model[] {
  return rowsBelow(/Available models:?/i, /^ *(\S+) - (.+)$/gm, output).map(([, id = "", label = ""]) => ({
    id,
    default: /\(.*default.*\)/.test(label),
    label: label.replace(/\s*\([^(]*default.*\)/, "").trim(),
  }));
}

export const cursor: Profile = {
  kind: "cursor",
  aliases: ["cursor-agent"],
  checked: false,
  catalog: { args: ["--list-models"], parse: parseModels },
  minColumns: 48,
  launch: {
    executable: "cursor-agent",
    flags: {
      permission: ["--yolo", "--force", "--sandbox"],
      model: ["-m", "--model"],
      conversation: ["--resume", "--continue"],
      withValue: ["-m", "--model", "--sandbox"],
    },
    entrusted: {
      flags: ["--yolo", "--sandbox", "disabled"],
      means: "commands run without asking, unsandboxed",
    },
    prompts: "folder trust, in each new worktree, and commands prompt as Cursor's own settings say",
    model: (id) => ["--model", id],
    effortHint: "Cursor has it in the model's id",
  },
};
