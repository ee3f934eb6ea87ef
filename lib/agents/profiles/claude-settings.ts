import { join } from "node:path";
import * as v from "valibot";
import { parseLine } from "../../util/json-line.ts";
import { configFolder } from "../config-folder.ts";
import { hasFlag } from "../flags.ts";
import { herdrKey, readCliSettings } from "../key-bindings.ts";
import type { StatusLineRules } from "../profile.ts";

export const CLAUDE_FOLDER = { variable: "CLAUDE_CONFIG_DIR" };

const StatusLineSchema = v.object({ statusLine: v.looseObject({ command: v.string() }) });
const FoldersSchema = v.strictObject({
  permissions: v.strictObject({ additionalDirectories: v.array(v.string()) }),
});

const BindingsSchema = v.object({
  bindings: v.array(
    v.object({ context: v.string(), bindings: v.record(v.string(), v.nullable(v.string())) }),
  ),
});

/** Whether the command has its own settings flag. Claude Code takes only one `--settings`, so we then add none. */
function choosesSettings(words: string[]): boolean {
  return hasFlag(words, ["--settings", "--setting-sources"]);
}

/** Grants access through a setting. `--add-dir` would also load the folder's skills, and so open a trust dialog. */
export function writableFlags(folders: string[], words: string[]): string[] {
  return choosesSettings(words)
    ? folders.map((folder) => `--add-dir=${folder}`)
    : ["--settings", JSON.stringify({ permissions: { additionalDirectories: folders } })];
}

function usersStatusLine(cwd: string): { command: string } | undefined {
  const files = [
    join(cwd, ".claude", "settings.local.json"),
    join(cwd, ".claude", "settings.json"),
    join(configFolder({ kind: "claude", configFolder: CLAUDE_FOLDER }), "settings.json"),
  ];
  return files
    .values()
    .map((file) => readCliSettings(file, StatusLineSchema)?.statusLine)
    .find(Boolean);
}

export const claudeStatusLine: StatusLineRules = {
  usersCommand: (cwd) => usersStatusLine(cwd)?.command,
  // The status line joins the `--settings` with which `writableFlags` ends the command.
  attach(words, cwd, command) {
    const folders = words.at(-2) === "--settings" ? parseLine(FoldersSchema, words.at(-1) ?? "") : undefined;
    const rest = folders ? words.slice(0, -2) : words;
    if (choosesSettings(rest)) return words;
    const statusLine = { ...usersStatusLine(cwd), type: "command", command };
    return [...rest, "--settings", JSON.stringify({ ...folders, statusLine })];
  },
};

export function claudeSubmitBindings(folder: string): string[] {
  const blocks = readCliSettings(join(folder, "keybindings.json"), BindingsSchema)?.bindings ?? [];
  const own = blocks
    .filter(({ context }) => context === "Chat")
    .flatMap(({ bindings }) => Object.entries(bindings));
  const actions = new Map([
    ["enter", "chat:submit"],
    ...own.map(([key, action]) => [herdrKey(key), action] as const),
  ]);
  return [...actions].filter(([, action]) => action === "chat:submit").map(([key]) => key);
}
