import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { canonical } from "../util/paths.ts";
import type { Profile } from "./profile.ts";

type Environment = Record<string, string | undefined>;
type Placed = Pick<Profile, "kind" | "configFolder">;

/** Where a CLI that runs in this environment keeps its sign-in and its logs. */
export function configFolder({ kind, configFolder }: Placed, env: Environment = process.env): string {
  const chosen = configFolder && env[configFolder.variable];
  if (chosen) return canonical(join(chosen, configFolder.below ?? ""));
  return canonical(join(env.HOME || homedir(), configFolder?.inHome ?? `.${kind}`));
}

/** Reads only the named variables of a process. The result is empty where the system does not show them. */
function variablesOf(pid: number, names: string[]): Environment {
  try {
    const entries = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    const named = (name: string): [string, string | undefined] => [
      name,
      entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
    ];
    return Object.fromEntries(names.map(named));
  } catch {
    return {};
  }
}

/** All of an agent's processes are asked, since a wrapper may set the variable for its child only. */
function environmentOf(profile: Placed, pids: number[]): Environment | undefined {
  const variable = profile.configFolder?.variable ?? "HOME";
  const environments = pids.map((pid) => variablesOf(pid, ["HOME", variable])).filter(({ HOME }) => HOME);
  return environments.find((each) => each[variable]) ?? environments.at(-1);
}

/** The config folder of a running agent. */
export function configFolderOf(profile: Placed, pids: number[]): string | undefined {
  const env = environmentOf(profile, pids);
  return env && configFolder(profile, env);
}

/** The value of the variable that chooses a running agent's config folder. Empty if unset, undefined if unreadable. */
export function configHomeOf(profile: Placed, pids: number[]): string | undefined {
  if (!profile.configFolder) return "";
  const env = environmentOf(profile, pids);
  return env && (env[profile.configFolder.variable] ?? "");
}
