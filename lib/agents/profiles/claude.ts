import { unspaced } from "../../util/text.ts";
import { BOX, RULE, SCROLLED_RULE } from "../composer.ts";
import type { Profile, ScreenMode } from "../profile.ts";
import type { View } from "../view.ts";
import { claudeJournal } from "./claude-journal.ts";
import { CLAUDE_FOLDER, claudeStatusLine, claudeSubmitBindings, writableFlags } from "./claude-settings.ts";
import { parseClaudeUsage } from "./claude-usage.ts";

const EITHER_RULE = new RegExp(`${RULE.source}|${SCROLLED_RULE.source}`);

/** A row of Claude Code's own that starts with one of these. Older versions draw all such rows after a `⎿`. */
const noticeOf = (...starts: string[]): RegExp => new RegExp(`^(?:[∷✻] | {2}⎿ +)(?:${starts.join("|")})`);

const LIMIT = noticeOf(
  "You['’]ve (?:hit|reached) your(?! fast)",
  "(?:You['’]re|Your org(?:anization)? is) out of",
  "Your (?:seat type|usage allocation|group['’]s usage limit)",
  "Credit balance",
  "(?! *(?:Context|Fast)).{0,24}limit reached",
);

const ERROR = noticeOf(
  "API Error",
  "Please run /login",
  "Not logged in",
  "Login expired",
  "OAuth token",
  "Invalid API key",
  "Failed to authenticate",
  "AWS credentials",
  "Prompt is too long",
  "Context limit reached",
  "Request (?:timed out|rejected|too large)",
  "Unable to connect to API",
  "Repeated 529",
  "\\w+ is experiencing high load",
  "There['’]s an issue with the selected model",
  "Your organization (?:has disabled|doesn['’]t allow)",
  "This service is disabled",
);

/** Whether Claude Code will go on at the reset. The footer says so, or else the last notice does. */
function continuesAtReset({ lines, transcript }: View): boolean {
  const footer = unspaced(lines.slice(transcript.length).join(""));
  const lastNotice = transcript.findLastIndex((line) => line.startsWith("∷ "));
  const notice = lastNotice < 0 ? "" : unspaced(transcript.slice(lastNotice).join(""));
  return /Continuingautomatically/.test(footer) || /settocontinueautomatically/.test(notice);
}

/** The footer's row that names the permission mode, or offers the shortcuts. */
const MODE_ROW = /(?:^ {2}|-- )[⏵⏸]|\? for shortcuts/;

const SCREEN_READER: ScreenMode = {
  frames: [
    { top: /^[\w ]+ on(?: \(|$| +·)|^effort: |^\? for shortcuts/, prompt: /^\$(?: |$)/ },
    { top: /^(?!\$)/, bottom: /^\[\d+ suggestions?\]/, prompt: /^\$ (?= *\/)/ },
  ],
  prompt: /^you: /,
  reply: /^claude: /,
  notice: /^\S+ for \d.* · done /,
  finalSpinner: /^(?!you: |claude: )\S[^…]{1,80}…(?: +\(.*)?$/,
  banner: /^Claude Code v\d/,
  // A clear can leave the first row of the last prompt behind, so a prompt alone does not show a used session.
  chrome: /^you: /,
};

export const claude: Profile = {
  kind: "claude",
  aliases: ["claude-code"],
  checked: true,
  testedVersion: "2.1.358",
  configFolder: CLAUDE_FOLDER,
  journal: claudeJournal,
  screen: {
    frames: [
      { top: RULE, bottom: RULE, prompt: /^[❯>](?: |$)/ },
      { top: SCROLLED_RULE, bottom: EITHER_RULE, prompt: /^ {2}|^$/ },
      { top: RULE, bottom: SCROLLED_RULE, prompt: /^❯ / },
      { ...BOX, prompt: /^│ [❯>] / },
    ],
    modes: [SCREEN_READER],
    statusLine: { before: MODE_ROW },
    suggestionStyle: "dim",
    prompt: /^[❯>] \S/,
    reply: /^[●⏺] /,
    notice: /^[✻∷] /,
    spinner: /^[·✢✳✶✻✽*] (?:[^…]{1,80}…|.{0,80}retrying in)/,
    // With reduced motion, the spinner has a reply's glyph.
    finalSpinner: /^[●⏺] [^…]{1,80}…(?: \(.*)?$/,
    workingHint: /(?:^ *|· )esc to interrupt/,
    background:
      /(?:^ {2}|· )\d+ (?:background |local )?(?:shells?|tasks?|agents?|bash(?:es)?|monitors?)(?: still running)?(?: ·|$)|^✻ Waiting for \d+ (?:background|dynamic)/,
    limit: LIMIT,
    error: ERROR,
    notDialog: /Continuing automatically|^ +(?:· )?esc to cancel$/,
    dialog: /^▔{8}/,
    banner: /^[ │]*[▐▛█▝✻].{0,30}Claude Code|^╭─+ Claude Code/,
    model: /^▝▜█+[▀▛▘]* +(\w+ [\d.]+)/,
    chrome: /^[❯>] \/|^ {10,}\S.*(?:\/effort|ctrl\+\w.*)$|^[✻∷] .* for \d|^ {2}Ran \d+ shell commands?$/,
  },
  usage: {
    command: "/usage",
    title: /^ *Settings:? +Status +Config +Usage/,
    parse: parseClaudeUsage,
    closeKeys: ["esc"],
  },
  quotaSources: ["status-line"],
  statusLine: claudeStatusLine,
  // There is no catalog: `claude models` would start a chat.
  continuesAtReset,
  clearCommand: "/clear",
  submitBindings: claudeSubmitBindings,
  midTurnKey: "enter",
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  cancelKey: "esc",
  launch: {
    executable: "claude",
    flags: {
      permission: ["--permission-mode", "--dangerously-skip-permissions"],
      model: ["--model"],
      effort: ["--effort"],
      conversation: ["-r", "--resume", "-c", "--continue", "--session-id", "--fork-session"],
      withValue: [
        "--model",
        "--effort",
        "--permission-mode",
        "--settings",
        "--add-dir",
        "--allowedTools",
        "--disallowedTools",
      ],
    },
    entrusted: {
      // Bypass mode is refused as root and opens a warning; these two need neither.
      flags: ["--permission-mode", "acceptEdits", "--allowedTools=Bash,Read,WebFetch,WebSearch"],
      means: "edits and commands run without asking",
    },
    prompts: "folder trust, edits and commands prompt as Claude Code's own settings say",
    writable: (folders, _, words) => writableFlags(folders, words),
    model: (id) => ["--model", id],
    effort: (level) => ["--effort", level],
    resume: (session) => ["--resume", session],
  },
};
