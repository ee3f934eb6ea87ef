import { configFolder } from "../agents/config-folder.ts";
import type { Profile } from "../agents/profile.ts";
import { claude } from "../agents/profiles/claude.ts";
import { type Command, command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import { findCaller } from "../herdr/caller.ts";
import { caught } from "../util/fault.ts";
import { parseLine } from "../util/json-line.ts";
import { selfLine } from "../util/shell.ts";
import { type Status, StatusSchema, tapPath, tapsFolder, writeTap } from "./tap-file.ts";

const VERB = "status-line-tap";
const CHAIN_MS = 10_000;
/** Set while the user's own status line runs, so that there is no endless loop if that is this same command. */
const CHAINED = "DROVER_TAP_CHAINED";

/** Makes a launch command report its quota, where the CLI has a status line to report it to. */
export function withTap({ statusLine }: Profile, cwd: string, words: string[]): string[] {
  return statusLine?.attach(words, cwd, selfLine(VERB, tapsFolder())) ?? words;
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
  const own = process.env[CHAINED] ? undefined : claude.statusLine?.usersCommand(project);
  if (!own) return;
  await Bun.spawn([Bun.which("bash") ?? "/bin/sh", "-c", own], {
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
    // Storing the figures and running the user's status line are independent: a failure of one must not stop the other.
    await Promise.all([
      caught(() => chain(input, status?.workspace?.project_dir ?? process.cwd())),
      caught(() => record(folder, status)),
    ]);
    return {};
  },
});
