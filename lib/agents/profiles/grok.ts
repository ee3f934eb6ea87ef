import { type Model, rowsBelow } from "../catalog.ts";
import { BOX, RULE } from "../composer.ts";
import type { Profile, ScreenMode } from "../profile.ts";
import { grokJournal } from "./grok-journal.ts";
import { parseGrokUsage } from "./grok-usage.ts";

const COMPOSER_SCROLL_BAR = / [▁-█] *│$/;

/** Grok draws its errors, its questions and the model's thoughts in the same gutter, so errors go by their first words. */
const ERRORS = [
  "(?:Retry|Turn|Request|Connection) failed",
  "Authentication (?:required|temporarily|failed)",
  "(?:Bad request|Not found|Conflict|Rate limited|Service unavailable|Server error)(?: \\(|:)",
  "Request (?:denied|too large|timed out)",
  "No response from the model",
  "Empty response",
  "Couldn['’]t read the response",
  "Response truncated",
  "This conversation is too large",
  "Out of disk space",
];

/** `screen_mode = "minimal"` prints into the scrollback, with no margins and no box. */
const MINIMAL: ScreenMode = {
  frames: [{ top: /^(?!❯| {2}\S)/, bottom: /^\S.* · [\d.]+[KM]? \/ [\d.]+[KM]\b/, prompt: /^❯(?: |$)/ }],
  suggestionStyle: "dim",
  prompt: /^❯ \S/,
  reply: undefined,
  notice: /^(?:Worked for \d|Turn cancelled)/,
  spinner: /^[⠁-⣿] /,
  banner: /^│ \/help for commands/,
  chrome: /^[◆◈] /,
};

/** There, a slash command's completion list takes the place of the status row, and has key hints like a dialog's. */
const MINIMAL_WITH_COMMAND: ScreenMode = {
  ...MINIMAL,
  frames: [{ top: /^minimal · /, bottom: RULE, prompt: /^❯ (?=\/\w+$)/ }],
  notDialog: /^ ↑\/↓ navigate · enter confirm/,
};

function parseModels(output: string): Model[] {
  const chosen = /^\s*Default model:\s*(\S+)/im.exec(output)?.[1];
  return rowsBelow(/Available models:?/i, /^\s*[*-] +(\S+)(.*)$/gm, output).map(([, id = "", rest = ""]) => ({
    id,
    default: id === chosen || /\(default\)/.test(rest),
  }));
}

export const grok: Profile = {
  kind: "grok",
  aliases: ["grok-build", "grok build", "grokbuild"],
  checked: true,
  testedVersion: "1.0.41",
  configFolder: { variable: "GROK_HOME" },
  journal: grokJournal,
  screen: {
    frames: [
      {
        ...BOX,
        prompt: /^ {0,2}│ ❯/,
        trailer: new RegExp(`${COMPOSER_SCROLL_BAR.source}|│$`),
        mayBeScrolled: (body) => body.some((row) => COMPOSER_SCROLL_BAR.test(row)),
      },
    ],
    modes: [MINIMAL, MINIMAL_WITH_COMMAND],
    statusLine: { before: /Shift\+Tab:|Enter:send|accept suggestion/ },
    suggestionStyle: "italic",
    margin: /(?<= )(?: \d\d?:\d\d [AP]M(?: +█)?|█)$/,
    prompt: /^ {4,5}❯ \S/,
    // In a short pane a prompt has no glyph, and so matches this too.
    reply: /^ {4,5}\S/,
    unmarkedReplies: true,
    notice: /^ {4,5}(?:Worked for \d|Turn cancelled)|^ {3,4}\S \d+ .*still running/,
    spinner: /^ {3,4}\S .*\[stop\]$/,
    background: /^ {3,4}\S \d+ \w+.* still running/,
    limit: /^ {1,2}┃ {2}You(?:['’]ve)? (?:hit|reached) (?:your|the) /,
    error: new RegExp(`^ {1,2}┃ {2}(?:${ERRORS.join("|")})`),
    dialog: /^ {1,2}(?:\S+:select|Tab:next (?:answer|option)) |Enter:submit$|^ +Yes, proceed +y$/,
    overlay: /─ \[✗\] ─┐/,
    banner: /\bQuit +ctrl\+q|(?:^ {4,5}|between )sessions$/,
    model: /^ {0,2}╰─+ (grok[ -][\w.-]+)/i,
    chrome: /\[Dashboard\]$|^ {4,5}[◆◈] /,
  },
  usage: {
    command: "/usage",
    title: /Context usage +Usage limit/,
    parse: parseGrokUsage,
    closeKeys: ["esc"],
    nextTabKeys: ["tab"],
  },
  catalog: { args: ["models"], mayChat: true, parse: parseModels },
  clearCommand: "/new",
  // There is no key for a message in mid-turn: on an approval dialog, Enter would turn always-approve on.
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  cancelKey: "ctrl+c",
  launch: {
    executable: "grok",
    flags: {
      permission: ["--always-approve", "--yolo", "--permission-mode", "--sandbox"],
      model: ["-m", "--model"],
      effort: ["--effort", "--reasoning-effort"],
      conversation: ["-r", "--resume", "-c", "--continue", "-s", "--session-id", "--fork-session"],
      withValue: [
        "-m",
        "--model",
        "--effort",
        "--reasoning-effort",
        "--permission-mode",
        "--sandbox",
        "--allow",
        "--deny",
        "--agent",
      ],
    },
    entrusted: {
      flags: ["--always-approve"],
      means: "the folder is trusted for this session, and tools run without asking",
      environment: () => ({ GROK_FOLDER_TRUST: "0" }),
    },
    prompts:
      "folder trust, where the repository has instructions or hooks, and tools prompt as Grok's own settings say",
    readsAnywhere: true,
    model: (id) => ["--model", id],
    effort: (level) => ["--effort", level],
    resume: (session) => ["--resume", session],
  },
};
