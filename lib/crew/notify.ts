import type { Settings } from "../config/settings.ts";
import type { Herdr } from "../herdr/client.ts";
import { caught, Fault } from "../util/fault.ts";
import { warn } from "../util/output.ts";
import { redact } from "../util/redact.ts";
import { complaint, runProgram } from "../util/subprocess.ts";
import { head, oneLine, plain } from "../util/text.ts";
import { until } from "../util/until.ts";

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
/** Herdr shows one notification a second. */
const RATE_LIMIT_MS = 3000;

/** Gives Herdr's word for what became of it, such as `shown` or `disabled`. */
export async function showInHerdr(herdr: Herdr, { title, body }: Notice): Promise<string> {
  const reason = await until(RATE_LIMIT_MS, async () => {
    const said = await herdr.notify(title, oneLine(body));
    return said !== "rate_limited" && said;
  });
  return reason ?? "rate_limited";
}

/** The command is the user's own. The notice reaches it only as data. */
export async function runNotifyCommand(command: string, { title, body }: Notice): Promise<void> {
  const finished = await runProgram("/bin/sh", ["-c", command], {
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
  const command = settings.notify_command;
  const [failure] = await Promise.all([
    command && caught(() => runNotifyCommand(command, safe)),
    caught(() => showInHerdr(herdr, safe)),
  ]);
  if (failure instanceof Fault) warn(failure.message);
}
