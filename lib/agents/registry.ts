import type { Profile } from "./profile.ts";
import { claude } from "./profiles/claude.ts";
import { codex } from "./profiles/codex.ts";
import { copilot } from "./profiles/copilot.ts";
import { cursor } from "./profiles/cursor.ts";
import { gemini } from "./profiles/gemini.ts";
import { grok } from "./profiles/grok.ts";
import { opencode } from "./profiles/opencode.ts";
import { pi } from "./profiles/pi.ts";

export const PROFILES: Profile[] = [claude, codex, gemini, pi, grok, opencode, copilot, cursor];

/** The profile for a kind or one of its aliases. Any other kind gets an empty profile that is marked unchecked. */
export function builtInProfile(name: string): Profile {
  const kind = name.trim().toLowerCase();
  return (
    PROFILES.find((profile) => profile.kind === kind || profile.aliases?.includes(kind)) ?? {
      kind,
      checked: false,
      launch: {
        executable: kind === "kiro" ? "kiro-cli" : kind,
        flags: {},
        entrusted: { flags: [], means: "no unattended mode is known for this kind, so it is launched plain" },
        prompts: "it prompts as its own settings say",
      },
    }
  );
}
