import { existsSync } from "node:fs";
import { basename } from "node:path";
import { builtInProfile, PROFILES } from "../agents/registry.ts";
import { LaunchersSchema, loadSettings, type Settings, settingsPath } from "../config/settings.ts";
import { Fault } from "../util/fault.ts";
import { parseDocument, readText, type Source } from "../util/input.ts";
import { launchersPath } from "./folders.ts";

type Launchers = Settings["launchers"];

export interface Launcher {
  kind: string;
  command?: string[];
  readsAgentsMd: boolean;
  midTurn: boolean;
}

const hasProfile = (name: string): boolean => PROFILES.includes(builtInProfile(name));

/** Those of the user's settings, over those of the plugin's `agents.toml`. */
export function loadLaunchers(): Launchers {
  const path = launchersPath();
  const { launchers } = loadSettings();
  if (!existsSync(path)) return launchers;
  const source: Source = { what: "launcher table", code: "config_error" };
  return {
    ...parseDocument("TOML", readText(path, source), LaunchersSchema, source, `"${path}"`),
    ...launchers,
  };
}

/** A user's entry replaces the built-in one whole. */
export function launcherFor(launchers: Launchers, agent: string): Launcher {
  const entry = Object.hasOwn(launchers, agent) ? launchers[agent] : undefined;
  if (!entry) {
    const { kind, midTurnKey } = builtInProfile(agent);
    return { kind, readsAgentsMd: kind === "codex", midTurn: Boolean(midTurnKey) };
  }
  const { command, reads_agents_md, queues_midturn } = entry;
  const named = entry.kind ?? [agent, ...command.map((each) => basename(each))].find(hasProfile) ?? agent;
  return {
    kind: builtInProfile(named).kind,
    command,
    readsAgentsMd: reads_agents_md === "native",
    midTurn: queues_midturn,
  };
}

export function requireLauncher(launchers: Launchers, agent: string): Launcher {
  if (Object.hasOwn(launchers, agent) || hasProfile(agent)) return launcherFor(launchers, agent);
  const known = new Set([...PROFILES.map(({ kind }) => kind), ...Object.keys(launchers)]);
  throw new Fault("unknown_agent", `No launcher is called "${agent}"; there are ${[...known].join(", ")}`, {
    next: `Use one of those, or add it under "launchers" in "${settingsPath()}"`,
  });
}
