import { type Command, command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import type { Settings } from "../config/settings.ts";
import { Herdr } from "../herdr/client.ts";
import { caught, Fault } from "../util/fault.ts";
import { warn } from "../util/output.ts";
import { redact } from "../util/redact.ts";
import { complaint, runProgram, startProgram } from "../util/subprocess.ts";
import { head, oneLine, plain } from "../util/text.ts";

/** Something that a person should hear of. Any text in it may be a worker's. */
export interface Notice {
  title: string;
  body: string;
}

interface Channels {
  herdr: Herdr;
  settings: Settings;
}

const BODY_CHARACTERS = 1000;
const COMMAND_MS = 10_000;
/** Herdr shows one notification a second at most, and none while it is showing another. */
const RETRY_MS = 1100;
const RETRIES = 30;

export const isHerdrBusy = (reason: string): boolean => reason === "busy" || reason === "rate_limited";

/** For every executable that notifies. */
export const NOTICE_COMMAND: Command = command({
  name: "show-notice",
  summary: "Show a notification as soon as Herdr takes it; other commands start this",
  hidden: true,
  options: {
    socket: positional(text("PATH", "Herdr's socket")),
    title: positional(text("TEXT", "Its title")),
    body: positional(text("TEXT", "Its text")),
  },
  async run({ socket, title, body }) {
    for (let tries = 0; tries < RETRIES; tries++) {
      await Bun.sleep(RETRY_MS);
      if (!isHerdrBusy(await new Herdr(socket).notify(title, body))) break;
    }
    return {};
  },
});

/** If Herdr cannot take it now, a process of its own tries again, so that no work waits for a toast to fade. */
async function showInHerdr(herdr: Herdr, { title, body }: Notice): Promise<void> {
  const line = oneLine(body) || title;
  if (isHerdrBusy(await herdr.notify(title, line)))
    startProgram(process.execPath, [NOTICE_COMMAND.name, "--", herdr.socket, title, line], "/");
}

/** The command is the user's own. The notice reaches it only as data. */
export async function runNotifyCommand(line: string, { title, body }: Notice): Promise<void> {
  const finished = await runProgram("/bin/sh", ["-c", line], {
    env: { DROVER_TITLE: title, DROVER_BODY: body },
    input: `${title}\n${body}\n`,
    timeoutMs: COMMAND_MS,
  });
  if (finished.exit !== 0) throw new Fault("config_error", `notify_command failed: ${complaint(finished)}`);
}

/** Tells the person through Herdr and through their stored command. A failure of either stops no work. */
export async function notify({ herdr, settings }: Channels, notice: Notice): Promise<void> {
  const safe = {
    title: oneLine(redact(notice.title)),
    body: head(redact(plain(notice.body)), BODY_CHARACTERS),
  };
  const stored = settings.notify_command;
  const [failure] = await Promise.all([
    stored && caught(() => runNotifyCommand(stored, safe)),
    caught(() => showInHerdr(herdr, safe)),
  ]);
  if (failure instanceof Fault) warn(failure.message);
}
