import type { JournalRules } from "./journal/journal.ts";

/** How a composer is drawn: the rows above and below its text, and what precedes the text. */
export interface Frame {
  top: RegExp;
  bottom: RegExp;
  prompt: RegExp;
  /** Must match a row below, where the frame alone could be something else. */
  footer?: RegExp;
}

/** Patterns for single rows of a CLI's screen. */
export interface ScreenRules {
  frames: Frame[];
  /** All that an empty composer shows. */
  placeholder?: RegExp;
  /** Dim text in the composer is a suggestion. Otherwise it may be a recalled prompt, and so a draft. */
  dimIsSuggestion?: boolean;
  /** Starts a prompt in the transcript. */
  prompt: RegExp;
  /** Starts a reply in the transcript. */
  reply?: RegExp;
  /** Starts anything else in the transcript: a tool call, a notice, the end of a turn. */
  notice?: RegExp;
  /** Shows above the composer during a turn. */
  spinner: RegExp;
  /** Shows below the composer during a turn. */
  workingHint?: RegExp;
  /** Shows, near the composer, while a command that the agent started runs on. */
  background?: RegExp;
  /** The CLI's own banner for a spent quota. */
  limit?: RegExp;
  /** Starts an error with which the CLI ends a turn. Its words say whether that is a spent quota or a failure. */
  error?: RegExp;
  /** A dialog's row, beyond the menus and key hints that all CLIs share. */
  dialog?: RegExp;
  /** Reads like a dialog's key hint, but takes no answer. */
  notDialog?: RegExp;
  /** Shows below the composer once no start-up dialog can come any more. */
  started?: RegExp;
  /** Tops a new session. */
  banner?: RegExp;
  /** The composer is drawn before a start-up dialog, and the banner after it. */
  bannerComesLast?: boolean;
  /** Names the model, in its first group. */
  model?: RegExp;
  /** Decoration that is no part of a reply. */
  chrome?: RegExp;
}

export interface QuotaWindow {
  label: string;
  usedPct: number;
  /** As the CLI printed it. */
  resets: string | null;
  /** Set when the window limits one model only. */
  model?: string;
}

/** No windows means that the CLI said it has no figures. */
export interface Usage {
  windows: QuotaWindow[];
  credits: number | null;
  plan: string | null;
}

export interface UsageScreen {
  command: string;
  /** A row that shows while the screen is open, on any of its tabs. */
  title: RegExp;
  /** Gives undefined while the screen holds no complete answer. */
  parse(lines: string[]): Usage | undefined;
  closeKeys: string[];
  /** Moves to the next tab, where the screen may open on another one. */
  nextTabKeys?: string[];
}

interface LaunchRules {
  executable: string;
  /** Flags for every launch. */
  always?: string[];
  /** The flags for an entrusted repository, and what they mean. */
  entrusted: { flags: string[]; means: string };
  /** What will prompt under the CLI's own defaults. */
  prompts: string;
  /** `words` is the rest of the command. */
  writable?(folders: string[], entrusted: boolean, words: string[]): string[];
  /** It reads other folders too. Any other CLI can be given a folder to read only as `writable`. */
  readsAnywhere?: boolean;
  model?(id: string): string[];
  effort?(level: string): string[];
  resume?(session: string): string[];
}

export interface Profile {
  kind: string;
  aliases?: string[];
  /** The screen rules were checked against the real CLI, so a screen that they do not fit gets no keys. */
  checked: boolean;
  screen?: ScreenRules;
  journal?: JournalRules;
  /**
   * Where the CLI keeps its sign-in and its logs: `below` the folder in `variable`, or else `inHome`.
   * The default is `~/.KIND`.
   */
  configFolder?: { variable: string; below?: string; inHome?: string };
  usage?: UsageScreen;
  clearCommand?: string;
  /** The CLI takes a pasted slash command for chat. */
  typesCommands?: boolean;
  /** The least time between a paste and its Enter. */
  enterGapMs?: number;
  /** The key that queues a message during a turn. Without one, messages wait until the turn is over. */
  midTurnKey?: string;
  /** Keys that empty the composer and can do no other harm. */
  recoverKeys?: string[];
  /** Declines a dialog, or interrupts a turn. */
  cancelKey?: string;
  /** Herdr misreads the CLI in a narrower pane. */
  minColumns?: number;
  launch: LaunchRules;
}
