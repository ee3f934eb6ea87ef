import * as v from "valibot";
import { Fault } from "../util/fault.ts";
import { shellLine } from "../util/shell.ts";
import { complaint, runProgram } from "../util/subprocess.ts";

const LOGGED_OUT = /gh auth login|HTTP 401|Bad credentials/i;

export function isNotFound(error: unknown): boolean {
  return error instanceof Fault && error.code === "github_error" && /HTTP 404/.test(error.message);
}

export async function gh(args: string[]): Promise<string> {
  const finished = await runProgram(process.env.GH_BIN || "gh", args, {
    timeoutMs: 60_000,
    env: { GH_PROMPT_DISABLED: "1" },
  });
  if (finished.exit === 0) return finished.stdout;
  if (finished.exit === 4 || LOGGED_OUT.test(finished.stderr)) {
    throw new Fault("gh_logged_out", "gh is not logged in", { next: "gh auth login" });
  }
  throw unanswered(args, complaint(finished));
}

function unanswered(args: string[], problem: string): Fault {
  const line = shellLine("gh", ...args);
  return new Fault("github_error", `GitHub did not answer \`${line}\`: ${problem}`, {
    kind: "tool",
    next: `Check the name and the network with \`${line}\`, then repeat the command`,
  });
}

export async function ghJson<S extends v.GenericSchema>(
  args: string[],
  schema: S,
): Promise<v.InferOutput<S>> {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), await gh(args));
  if (parsed.success) return parsed.output;
  throw unanswered(args, `unexpected reply (${parsed.issues[0].message})`);
}
