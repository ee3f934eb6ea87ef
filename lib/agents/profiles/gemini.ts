import { idsLike } from "../catalog.ts";
import { BOX } from "../composer.ts";
import type { Profile } from "../profile.ts";
import { geminiJournal } from "./gemini-journal.ts";
import { GEMINI_FOLDER, INCLUDE, trustIncludedFolders } from "./gemini-trust.ts";

/** A past prompt is drawn in the same frame; only the live one has this below it. */
const FOOTER = /^ ?(?:workspace \(|[~/]\S* ).*(?:sandbox|branch|\/model)|^ (?:\S+ {2,}\S.*|\(\d+\/\d+\))$/;

export const gemini: Profile = {
  kind: "gemini",
  checked: true,
  testedVersion: "0.72.0",
  configFolder: GEMINI_FOLDER,
  journal: geminiJournal,
  screen: {
    frames: [
      { top: /^▄{8,}$/, bottom: /^▀{8,}$/, prompt: /^ [>*](?: |$)/, footer: FOOTER },
      { ...BOX, prompt: /^│ [>*] /, footer: FOOTER },
    ],
    placeholder: /^Type your message(?: or(?: @path\/to\/file)?)?$/,
    prompt: /^ > \S/,
    reply: /^✦ /,
    notice: /^╰─/,
    spinner: /^ ?[⠁-⣿] .*\(esc to cancel/,
    background: / {2}\d+ Background process/,
    limit: /^│ Usage limit reached/,
    error: /^✕ \[API Error|^│ We are currently experiencing high demand/,
    banner: /^ ▝▜▄ +Gemini CLI|^\d\. Be specific for the best results/,
    bannerComesLast: true,
    model: /^ [~/]\S* .* (gemini-[\w.-]+)$/,
    chrome: /^[─▄▀]+$|^ +\? for shortcuts$|^ (?:Shift\+Tab to|YOLO|auto-accept)|^ > \//,
  },
  catalog: { args: ["--list-models"], parse: idsLike(/\b(?:auto-)?gem(?:ini|ma)-\d[\w.-]*\w/g) },
  clearCommand: "/clear",
  // Gemini takes an Enter that follows a paste closely for part of the paste.
  enterGapMs: 80,
  // Enter queues too, but would approve a dialog that has just opened.
  midTurnKey: "tab",
  recoverKeys: ["ctrl+e", "ctrl+u"],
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
