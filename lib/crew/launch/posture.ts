import { hasFlag } from "../../agents/flags.ts";
import type { Profile } from "../../agents/profile.ts";
import { Fault } from "../../util/fault.ts";

/** What the lead asked of a launch, beyond the kind. */
export interface Preferences {
  model?: string;
  effort?: string;
  /** The CLI's own arguments. */
  args?: string[];
  /** Replaces the kind's executable. */
  command?: string[];
}

export interface Posture {
  entrusted: boolean;
  /** What runs unasked, or what will prompt. */
  says: string;
}

function mapped(
  profile: Profile,
  what: "model" | "effort",
  value: string | undefined,
  own: string[],
): string[] {
  if (value === undefined) return [];
  const flags = profile.launch[what]?.(value);
  if (!flags) {
    const hint = what === "effort" && profile.launch.effortHint;
    throw new Fault(`no_${what}_mapping`, `No ${what} flag is known for ${profile.kind}`, {
      next: `Leave the ${what} out${hint ? `: ${hint}` : ", or pass the CLI's own flag"}`,
    });
  }
  if (value.startsWith("-"))
    throw new Fault(`bad_${what}`, `"${value}" is no ${what}`, { next: `Give the ${what}'s name` });
  if (!hasFlag(own, profile.launch.flags[what])) return flags;
  throw new Fault(`${what}_given_twice`, `The ${what} is also among the CLI's own arguments`, {
    next: "Give it once",
  });
}

/** The command for a launch, and its posture. Permission flags of the user's own win over ours. */
export function planCommand(
  profile: Profile,
  preferences: Preferences,
  surroundings: { trusted: boolean; writable: string[] },
): { words: string[]; posture: Posture } {
  const { launch } = profile;
  const [executable = launch.executable, ...fixed] = preferences.command ?? [];
  const own = [...fixed, ...(preferences.args ?? [])];
  const isOverridden = hasFlag(own, launch.flags.permission);
  const entrusted = surroundings.trusted && !isOverridden;
  const words = [
    executable,
    ...own,
    ...(launch.always ?? []).filter((flag) => !own.includes(flag)),
    ...(entrusted ? launch.entrusted.flags : []),
    ...mapped(profile, "model", preferences.model, own),
    ...mapped(profile, "effort", preferences.effort, own),
  ];
  words.push(...(launch.writable?.(surroundings.writable, entrusted, words) ?? []));
  const usual = entrusted ? launch.entrusted.means : launch.prompts;
  return { words, posture: { entrusted, says: isOverridden ? "as the given permission flags say" : usual } };
}
