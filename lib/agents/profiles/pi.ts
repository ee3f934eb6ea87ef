import { join } from "node:path";
import * as v from "valibot";
import { type Model, rowsBelow } from "../catalog.ts";
import { RULE } from "../composer.ts";
import { readCliSettings } from "../key-bindings.ts";
import type { Profile } from "../profile.ts";
import { piJournal } from "./pi-journal.ts";

function parseModels(output: string): Model[] {
  const rows = rowsBelow(/^provider {2,}model\b.*$/im, /^(\S+) {2,}(\S+)/gm, output);
  return rows.map(([, provider, model]) => ({ id: `${provider}/${model}`, default: false, provider }));
}

const BindingsSchema = v.object({ "tui.input.submit": v.union([v.string(), v.array(v.string())]) });

export const pi: Profile = {
  kind: "pi",
  checked: true,
  testedVersion: "0.73.1",
  configFolder: { variable: "PI_CODING_AGENT_DIR", inHome: ".pi/agent" },
  journal: piJournal,
  screen: {
    frames: [{ top: RULE, bottom: RULE, prompt: /^/, footer: /[\d?]%?\/\d+(?:\.\d)?[kM]\b/ }],
    // pi marks prompts and replies by colour alone.
    prompt: /^ [^\s⠁-⣿]/,
    spinner: /^ [⠁-⣿] \S.*\.\.\./,
    // A reply can start with "Error:" too, so only the usual errors are read here. The journal has them all.
    error: /^ Error: (?:Retry failed after|\d{3}\b|Connection error|No API key|\w+ stream ended)/,
    banner: /^ (?:✓ New session started|Pi can explain its own features|docs\. Ask it how)/,
    model: /[\d?]%?\/\d+(?:\.\d)?[kM]\b.* (\S+)$/,
    chrome: /^ (?:Warning: |and restart tmux|Enter keys may|extended-keys on|tmux\.$|Took \d)/,
  },
  catalog: { args: ["--list-models"], parse: parseModels },
  clearCommand: "/new",
  submitBindings: (folder) =>
    [readCliSettings(join(folder, "keybindings.json"), BindingsSchema)?.["tui.input.submit"] ?? []].flat(),
  midTurnKey: "enter",
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  cancelKey: "esc",
  launch: {
    executable: "pi",
    flags: {
      model: ["--model"],
      effort: ["--thinking"],
      conversation: ["-r", "--resume", "-c", "--continue", "--session"],
      withValue: ["--model", "--provider", "--thinking"],
    },
    entrusted: { flags: [], means: "tools run without asking" },
    prompts: "nothing prompts: pi runs its tools without asking",
    model: (id) => ["--model", id],
    effort: (level) => ["--thinking", level],
  },
};
