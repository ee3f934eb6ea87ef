import { Fault } from "../util/fault.ts";
import { complaint, runProgram } from "../util/subprocess.ts";

/** The kinds of agent that this Herdr can start. No socket method lists them. */
export async function supportedKinds(): Promise<string[]> {
  const finished = await runProgram(process.env.HERDR_BIN_PATH || "herdr", ["agent", "start", "--help"], {
    timeoutMs: 10_000,
  });
  const listed = /\[possible values: ([^\]]+)\]/.exec(finished.stdout)?.[1];
  if (listed) return listed.split(/,\s*/);
  throw new Fault("herdr_error", `\`herdr agent start --help\` lists no kinds: ${complaint(finished)}`, {
    kind: "tool",
    next: "Install Herdr 0.8.2 or later",
  });
}
