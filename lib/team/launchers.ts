import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import { builtInProfile, PROFILES } from "../agents/registry.ts";
import { Fault } from "../util/fault.ts";
import { filled, keyword, parseDocument, readText, type Source, table } from "../util/input.ts";
import { launchersPath } from "./folders.ts";

const LaunchersSchema = table(
  v.strictObject({
    command: v.pipe(v.array(filled), v.nonEmpty("it is empty")),
    kind: v.optional(filled),
    // Every delivery is verified, whatever this says.
    submit_verify: v.optional(v.boolean()),
    reads_agents_md: v.optional(keyword(["native", "pointer"]), "pointer"),
    queues_midturn: v.optional(v.boolean(), false),
  }),
);

export type Launchers = v.InferOutput<typeof LaunchersSchema>;

export interface Launcher {
  kind: string;
  command?: string[];
  readsAgentsMd: boolean;
  midTurn: boolean;
}

const hasProfile = (name: string): boolean => PROFILES.includes(builtInProfile(name));

export function loadLaunchers(path: string = launchersPath()): Launchers {
  if (!existsSync(path)) return {};
  const source: Source = { what: "launcher table", code: "config_error" };
  return parseDocument("TOML", readText(path, source), LaunchersSchema, source, `"${path}"`);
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
    next: `Use one of those, or add a table for it to "${launchersPath()}"`,
  });
}
