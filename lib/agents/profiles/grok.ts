import { BOX_BOTTOM, BOX_TOP } from "../composer.ts";
import type { Profile } from "../profile.ts";
import { grokJournal } from "./grok-journal.ts";
import { parseGrokUsage } from "./grok-usage.ts";

export const grok: Profile = {
  kind: "grok",
  aliases: ["grok-build", "grok build", "grokbuild"],
  checked: false,
  configFolder: { variable: "GROK_HOME" },
  journal: grokJournal,
  screen: {
    frames: [{ top: BOX_TOP, bottom: BOX_BOTTOM, prompt: /^ {0,2}│ ❯/ }],
    dimIsSuggestion: true,
    prompt: /^ {0,4}❯ \S/,
    reply: /^ {5}\S/,
    spinner: /^ *[⠁-⣿] .*\[stop\]/,
    workingHint: /Esc:cancel/,
    limit: /^ {0,4}(?:[⚠✗] )?(?:You['’]ve (?:hit|reached) your .{0,20}limit|(?:Weekly|Usage) limit reached)/,
    dialog: /Ctrl\+o:yolo|Shift\+x:dismiss|\[Yes\].*\[No\]|│ .*Context usage +Usage limit/,
    banner: /session_start/,
    model: /^ {0,2}╰─+ (grok[\w.-]*)/i,
  },
  usage: {
    command: "/usage",
    title: /Context usage +Usage limit/,
    parse: parseGrokUsage,
    closeKeys: ["esc"],
    nextTabKeys: ["tab"],
  },
  clearCommand: "/new",
  typesCommands: true,
  recoverKeys: ["esc"],
  cancelKey: "ctrl+c",
  launch: {
    executable: "grok",
    entrusted: { flags: ["--always-approve"], means: "tools run without asking" },
    prompts: "tools prompt as Grok's own settings say",
    model: (id) => ["--model", id],
  },
};
