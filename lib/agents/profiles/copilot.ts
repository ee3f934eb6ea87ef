import { RULE } from "../composer.ts";
import type { Frame, Profile, ScreenMode } from "../profile.ts";
import { copilotJournal } from "./copilot-journal.ts";

const FRAME: Frame = {
  top: RULE,
  bottom: RULE,
  prompt: /^❯(?: |$)/,
  // A slash command is followed by a hint at its arguments.
  trailer: /(?<=^(?:❯|Start of Prompt Indicator) ?\/\w+) \[.*\]$/,
  // The composer grows to about a third of the pane, and then scrolls with no sign of it.
  mayBeScrolled: (body, screenRows) => body.length > Math.max(2, screenRows / 4),
};

/** The first row below the composer, once Copilot has loaded. */
const FOOTER = /^ (?:← open sidebar|Interactive|Plan|Autopilot|[◉◎●○]? \S.*\besc)\b|\/ commands/;

/** It draws no glyphs, so a prompt is known by its clock. */
const SCREEN_READER: ScreenMode = {
  // Beside a long text, the label wraps in a column of its own.
  frames: [
    { ...FRAME, prompt: /^Start of(?: Prompt)?(?: Indicator)?/, gutter: /^(?:Prompt )?(?:Prompt|Indicator)/ },
  ],
  prompt: /^ {2}\S.* \d\d:\d\d$/,
  reply: undefined,
};

export const copilot: Profile = {
  kind: "copilot",
  aliases: ["github-copilot"],
  checked: true,
  testedVersion: "1.0.102",
  configFolder: { variable: "COPILOT_HOME" },
  journal: copilotJournal,
  screen: {
    frames: [FRAME],
    modes: [SCREEN_READER],
    statusLine: { after: new RegExp(`${FOOTER.source}|^ [◉◎●○]? Loading`) },
    margin: /(?<=^ ❯ .* )\d\d:\d\d(?: ┃)?$|(?<= )┃$/,
    prompt: /^ ❯ \S/,
    reply: /^ ● /,
    notice: /^ [$✗!○] /,
    workingHint: /^ [◉◎●○]? \S.*\besc\b/,
    background: /^ [◉◎●○] Waiting for background/,
    // A tool that failed has this glyph too, but the turn goes on and a reply follows.
    error: /^ ✗ (?!Shell )/,
    dialog: /^ Copilot needs information|^ ↑\/↓ select /,
    started: FOOTER,
    banner: /Copilot v[\d.]+ uses AI|^ ●? Started a fresh session|(?:^ {2,3}|sessions: )unchanged\.$/,
    noticesLookLikeReplies: true,
    chrome: /^ \[Current\] |^ [~/…]\S*(?: \[⎇ .*)?(?: {2,}.*)?$/,
  },
  clearCommand: "/clear",
  // There is no key for a message in mid-turn: on an approval dialog, Enter would approve.
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  // Esc declines a dialog too, but interrupts a turn only when pressed twice.
  cancelKey: "ctrl+c",
  launch: {
    executable: "copilot",
    flags: {
      permission: ["--allow-all", "--yolo", "--allow-all-tools", "--allow-tool", "--assisted-approval"],
      model: ["--model"],
      effort: ["--reasoning-effort"],
      conversation: ["-r", "--resume", "--continue", "--session-id"],
      withValue: ["--model", "--reasoning-effort", "--agent", "--mode", "--context", "--add-dir"],
    },
    entrusted: {
      flags: ["--allow-all"],
      means: "the folder is trusted for this session, and tools run without asking",
      environment: () => ({ COPILOT_ALLOW_ALL: "true" }),
    },
    prompts: "folder trust, tools, and paths outside the folder prompt as Copilot's own settings say",
    // `--add-dir` is not used, since it also trusts a folder's skills and agents.
    model: (id) => ["--model", id],
    effort: (level) => ["--reasoning-effort", level],
    resume: (session) => ["--resume", session],
  },
};
