import type { AgentSettings, ProfileSettings, Settings } from "../config/settings.ts";
import { BOX } from "./composer.ts";
import type { Profile, ScreenRules } from "./profile.ts";
import { builtInProfile } from "./registry.ts";

const NEVER = /(?!)/;

/** A worker's own commands and keys, for a kind whose profile has not been checked against the real CLI. */
function withMarkers(profile: Profile, agent: AgentSettings): Profile {
  return {
    ...profile,
    clearCommand: agent.clear_prompt ?? profile.clearCommand,
    typesCommands: agent.slash_delivery ? agent.slash_delivery === "type" : profile.typesCommands,
    clearComposerKeys: agent.recover_keys ?? profile.clearComposerKeys,
  };
}

function withOverrides(profile: Profile, overrides: ProfileSettings): Profile {
  const { usage, launch } = profile;
  const frames = [
    ...(overrides.composer ? [{ gutter: BOX.gutter, trailer: BOX.trailer, ...overrides.composer }] : []),
    ...(profile.screen?.frames ?? []),
  ];
  const screen: ScreenRules = {
    prompt: NEVER,
    ...profile.screen,
    ...overrides.screen,
    frames,
  };
  const { entrusted_flags: flags, submit_key: submit } = overrides;
  return {
    ...profile,
    screen: frames.length > 0 ? screen : undefined,
    clearCommand: overrides.clear_command ?? profile.clearCommand,
    usage: usage && { ...usage, command: overrides.usage_command ?? usage.command },
    enterGapMs: overrides.enter_gap_ms ?? profile.enterGapMs,
    submitBindings: submit ? () => [submit] : profile.submitBindings,
    midTurnKey: overrides.mid_turn_key ?? profile.midTurnKey,
    minColumns: overrides.min_columns ?? profile.minColumns,
    launch: flags
      ? { ...launch, entrusted: { ...launch.entrusted, flags, means: "the flags in config.json" } }
      : launch,
  };
}

/** The built-in profile, as the user's settings adjust it. */
export function profileOf(settings: Settings, worker: { kind: string; name?: string }): Profile {
  const builtIn = builtInProfile(worker.kind);
  const agent = settings.agents.find(({ name }) => name === worker.name);
  const profile = agent && !builtIn.checked ? withMarkers(builtIn, agent) : builtIn;
  const [, overrides] =
    Object.entries(settings.profiles).find(([kind]) => builtInProfile(kind).kind === profile.kind) ?? [];
  return overrides ? withOverrides(profile, overrides) : profile;
}
