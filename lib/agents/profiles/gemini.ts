import { join } from "node:path";
import * as v from "valibot";
import { idsLike } from "../catalog.ts";
import { BOX, RULE } from "../composer.ts";
import { herdrKey, readCliSettings } from "../key-bindings.ts";
import type { Profile, ScreenMode } from "../profile.ts";
import { geminiJournal } from "./gemini-journal.ts";
import { GEMINI_FOLDER, INCLUDE, trustIncludedFolders } from "./gemini-trust.ts";

/** A past prompt is drawn in the same frame; only the live one has this below it. */
const FOOTER = /^ ?(?:workspace \(|[~/]\S* ).*(?:sandbox|branch|\/model)|^ (?:\S+ {2,}\S.*|\(\d+\/\d+\))$/;

const PROMPT = /^ [>*](?: |$)/;
const SHADED = { top: /^▄{8,}$/, bottom: /^▀{8,}$/, prompt: PROMPT };

const MODE_ROW = /^(?:Shift\+Tab to|YOLO|auto-accept|plan)\b/;

const SCREEN_READER: ScreenMode = {
  frames: [
    // A slash command is followed by its completions, each a name and a sentence.
    { top: MODE_ROW, bottom: /^\w+ [A-Z]/, prompt: /^[>*] (?= *\/\w+$)/ },
    { top: MODE_ROW, prompt: /^[>*](?: |$)/ },
  ],
  prompt: /^User: /,
  reply: /^Model: /,
  notice: /^You are currently in screen reader|^workspace \(/,
  chrome: /screen ?reader|next run\.$|^workspace \(|(?:branch|sandbox|\/model)$|^gemini-\S+$|for shortcuts$/i,
  spinner: /^responding .*\(esc to cancel/,
};

const BindingsSchema = v.array(
  v.object({ command: v.string(), key: v.optional(v.string()), keys: v.optional(v.array(v.string()), []) }),
);

/** The keys that submit a prompt. An entry whose command starts with a dash removes its keys from that command. */
function submitBindings(folder: string): string[] {
  const entries = readCliSettings(join(folder, "keybindings.json"), BindingsSchema) ?? [];
  const keysOf = (name: string): string[] =>
    entries
      .filter(({ command }) => command === name)
      .flatMap(({ key, keys }) => (key ? [key, ...keys] : keys).map(herdrKey));
  return ["enter", ...keysOf("input.submit")].filter((key) => !keysOf("-input.submit").includes(key));
}

export const gemini: Profile = {
  kind: "gemini",
  checked: true,
  testedVersion: "0.72.0",
  configFolder: GEMINI_FOLDER,
  journal: geminiJournal,
  screen: {
    frames: [
      // The live frame follows a rule and a row that names the mode. In a narrow pane only its footer shows which it is.
      { ...SHADED, header: RULE },
      { ...SHADED, footer: FOOTER },
      { top: RULE, bottom: RULE, prompt: PROMPT },
      { ...BOX, prompt: /^│ [>*] /, footer: FOOTER },
    ],
    modes: [SCREEN_READER],
    placeholder: /^(?:Type your message(?: or(?: @path\/to\/file)?)?|Press 'Esc' for NORMAL mode\.)$/,
    prompt: /^ ?> \S/,
    reply: /^✦ /,
    notice: /^╰─/,
    spinner: /^ ?[⠁-⣿ ] ?\S.*\(esc to cancel, \d/,
    background: / {2}\d+ Background process/,
    limit: /^│ Usage limit reached/,
    error: /^✕ \[API Error|^│ We are currently experiencing high demand/,
    banner: /^ ▝▜▄ +Gemini CLI|^\d\. Be specific for the best results/,
    bannerComesLast: true,
    model: /^ [~/]\S* .* (gemini-[\w.-]+)$/,
    chrome: /^[─▄▀]+$|^ +\? for shortcuts$|^ (?:Shift\+Tab to|YOLO|auto-accept)|^ ?> \//,
  },
  catalog: { args: ["--list-models"], parse: idsLike(/\b(?:auto-)?gem(?:ini|ma)-\d[\w.-]*\w/g) },
  clearCommand: "/clear",
  // Gemini takes an Enter that follows a paste closely for part of the paste.
  enterGapMs: 80,
  submitBindings,
  // Enter queues too, but would approve a dialog that has just opened.
  midTurnKey: "tab",
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  cancelKey: "esc",
  launch: {
    executable: "gemini",
    flags: {
      permission: ["-y", "--yolo", "--approval-mode", "-s", "--sandbox"],
      model: ["-m", "--model"],
      conversation: ["-r", "--resume", "--session-id"],
      withValue: ["-m", "--model", "--approval-mode", "--include-directories"],
    },
    entrusted: {
      flags: ["--approval-mode", "yolo", "--skip-trust"],
      means: "its folders are trusted for this session, and tools run without asking",
      environment: trustIncludedFolders,
    },
    prompts: "folder trust, in each new worktree, and tools prompt as Gemini's own settings say",
    writable: (folders) => folders.map((folder) => INCLUDE + folder),
    model: (id) => ["--model", id],
  },
};
