import { complaint, runProgram } from "../lib/util/subprocess.ts";
import { ROOT } from "./executables.ts";

const PATIENCE_MS = 3_600_000;

/** Runs a build step in the checkout, and gives its output. */
export async function run(program: string, ...args: string[]): Promise<string> {
  // Without this, macOS's tar adds a "._" twin of each file.
  const env = { COPYFILE_DISABLE: "1" };
  const finished = await runProgram(program, args, { cwd: ROOT, env, timeoutMs: PATIENCE_MS });
  if (finished.exit !== 0) throw new Error(`${program} ${args.join(" ")}\n${complaint(finished)}`);
  return finished.stdout;
}
