import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { canonical } from "../util/paths.ts";

type Environment = Record<string, string | undefined>;

const VARIABLES: Record<string, string> = {
  claude: "CLAUDE_CONFIG_DIR",
  codex: "CODEX_HOME",
  grok: "GROK_HOME",
};

/** Where a CLI that runs in this environment keeps its sign-in and its logs. */
export function configFolder(kind: string, env: Environment = process.env): string {
  return canonical(env[VARIABLES[kind] ?? ""] || join(env.HOME || homedir(), `.${kind}`));
}

/** Only the variables that place a config folder. Empty where the system does not show them. */
function placingVariables(kind: string, pid: number): Environment {
  try {
    const entries = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    const named = (name: string): [string, string | undefined] => [
      name,
      entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
    ];
    return Object.fromEntries(["HOME", VARIABLES[kind] ?? "HOME"].map(named));
  } catch {
    return {};
  }
}

/** The config folder of a running agent. A wrapper script may have set it for a child only. */
export function configFolderOf(kind: string, pids: number[]): string | undefined {
  const environments = pids.map((pid) => placingVariables(kind, pid)).filter(({ HOME }) => HOME);
  const env = environments.find((each) => each[VARIABLES[kind] ?? ""]) ?? environments.at(-1);
  return env && configFolder(kind, env);
}
