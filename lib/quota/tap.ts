import { join } from "node:path";
import * as v from "valibot";
import { configFolder } from "../agents/config-folder.ts";
import { choosesSettings, claude } from "../agents/profiles/claude.ts";
import { type Command, command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import { findCaller } from "../herdr/caller.ts";
import { caught } from "../util/fault.ts";
import { readJson } from "../util/input.ts";
import { parseLine } from "../util/json-line.ts";
import { selfLine } from "../util/shell.ts";
import { type Status, StatusSchema, tapPath, tapsFolder, writeTap } from "./tap-file.ts";

const VERB = "status-line-tap";
const CHAIN_MS = 10_000;
/** Set for the user's status line, in case that is this tap again. */
const CHAINED = "DROVER_TAP_CHAINED";

const SettingsSchema = v.object({ statusLine: v.looseObject({ command: v.string() }) });
type StatusLine = v.InferOutput<typeof SettingsSchema>["statusLine"];

/** The status line that Claude Code would run without ours. It passes over a broken settings file too. */
function ownStatusLine(project: string): StatusLine | undefined {
  const files = [
    join(project, ".claude", "settings.local.json"),
    join(project, ".claude", "settings.json"),
    join(configFolder(claude), "settings.json"),
  ];
  for (const file of files) {
    try {
      return readJson(file, SettingsSchema, { what: "settings", code: "config_error" }).statusLine;
    } catch {}
  }
  return undefined;
}

const FoldersSchema = v.strictObject({
  permissions: v.strictObject({ additionalDirectories: v.array(v.string()) }),
});

/**
 * Makes a launch command report its quota. The tap joins the `--settings` with which the profile ends the
 * command; a launch that chooses its own settings gets none.
 */
export function withTap(kind: string, cwd: string, words: string[]): string[] {
  const folders = words.at(-2) === "--settings" ? parseLine(FoldersSchema, words.at(-1) ?? "") : undefined;
  const rest = folders ? words.slice(0, -2) : words;
  if (kind !== "claude" || choosesSettings(rest)) return words;
  const statusLine = { ...ownStatusLine(cwd), type: "command", command: selfLine(VERB, tapsFolder()) };
  return [...rest, "--settings", JSON.stringify({ ...folders, statusLine })];
}

async function record(folder: string, status: Status | undefined): Promise<void> {
  const caller = findCaller();
  if (!caller || !status) return;
  writeTap(tapPath(folder, caller.socket, caller.pane), {
    status,
    folder: configFolder(claude),
    at: Date.now(),
  });
}

/** The user's own command line, run as Claude Code runs it, with its colours intact. */
async function chain(input: string, project: string): Promise<void> {
  const own = process.env[CHAINED] ? undefined : ownStatusLine(project);
  if (!own) return;
  await Bun.spawn([Bun.which("bash") ?? "/bin/sh", "-c", own.command], {
    env: { ...process.env, [CHAINED]: "1" },
    stdio: [new Blob([input]), "inherit", "inherit"],
    timeout: CHAIN_MS,
    killSignal: "SIGKILL",
  }).exited;
}

export const TAP_COMMAND: Command = command({
  name: VERB,
  summary: "Record the quota that Claude Code hands to its status line, and run the user's own status line",
  hidden: true,
  options: { folder: positional(text("FOLDER", "Where the readings go")) },
  async run({ folder }) {
    const input = await Bun.stdin.text();
    const status = parseLine(StatusSchema, input);
    // Neither half may fail the other, or the status line.
    await Promise.all([
      caught(() => chain(input, status?.workspace?.project_dir ?? process.cwd())),
      caught(() => record(folder, status)),
    ]);
    return {};
  },
});
