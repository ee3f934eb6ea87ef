import type { Catalog } from "./catalog.ts";
import type { JournalRules } from "./journal/journal.ts";
import type { View } from "./view.ts";

/** How a composer is drawn: the rows above and below its text, and what precedes the text. */
export interface Frame {
  top: RegExp;
  /** Without one, the text runs to the end of the screen. */
  bottom?: RegExp;
  /** Precedes the text on the first row. */
  prompt: RegExp;
  /** Precedes the text on each later row. */
  gutter?: RegExp;
  /** Follows the text on a row, and was not typed: a border, a scroll bar, a hint. */
  trailer?: RegExp;
  /** The frame ends in an empty row and then a caption, which is no part of the text and must match this. */
  caption?: RegExp;
  /** Must match a row below, where the frame alone could be something else. */
  footer?: RegExp;
  /** Must match one of the two rows above, for the same reason. */
  header?: RegExp;
  /** It can be in the middle of the screen, however tall the pane is. */
  centred?: boolean;
  /** Whether earlier rows of the text may be out of view, for a CLI whose top edge does not say so. */
  mayBeScrolled?(body: string[], screenRows: number): boolean;
}

/** Patterns for single rows of a CLI's screen. */
export interface ScreenRules {
  frames: Frame[];
  /** Other ways of drawing that a user can choose. The one whose frame shows replaces the rules that it has. */
  modes?: ScreenMode[];
  /** The user's status line is the footer's rows before, or after, this row of the CLI's. It says nothing of the CLI. */
  statusLine?: { before: RegExp } | { after: RegExp };
  /** All that an empty composer shows. */
  placeholder?: RegExp;
  /** Text of this style in the composer is a suggestion. In any other style it is somebody's draft. */
  suggestionStyle?: "dim" | "italic";
  /** Spans the main column. Whatever any row has to the right of this match is a sidebar, and is ignored. */
  mainColumn?: RegExp;
  /** Ends a row of the transcript and is no part of its text, such as a clock or a scroll bar. */
  margin?: RegExp;
  /** Starts a prompt in the transcript. */
  prompt: RegExp;
  /** Starts a reply in the transcript. */
  reply?: RegExp;
  /** No glyph marks the start of a reply, so `reply` matches each of its rows. */
  unmarkedReplies?: boolean;
  /** Starts anything else in the transcript: a tool call, a notice, the end of a turn. */
  notice?: RegExp;
  /** Shows above the composer during a turn. */
  spinner?: RegExp;
  /** A spinner that could be a reply, and so counts only where nothing follows it in the transcript. */
  finalSpinner?: RegExp;
  /** Shows below the composer during a turn. */
  workingHint?: RegExp;
  /** Shows near the composer while a command or an agent that a turn started is still running. */
  background?: RegExp;
  /** Starts the CLI's banner for a spent quota. */
  limit?: RegExp;
  /** Starts an error with which the CLI ends a turn. Its words say whether that is a spent quota or a failure. */
  error?: RegExp;
  /** Gives the words of that error, for a CLI in which no single row marks it. */
  findError?(transcript: string[]): string | undefined;
  /** A dialog's row, beyond the menus and key hints that all CLIs share. */
  dialog?: RegExp;
  /** A row of a panel that is drawn over the transcript and takes the keys, while the composer still shows. */
  overlay?: RegExp;
  /** Reads like a dialog's key hint, but takes no answer. */
  notDialog?: RegExp;
  /** Shows below the composer once no start-up dialog can come any more. */
  started?: RegExp;
  /** Tops a new session. */
  banner?: RegExp;
  /** The composer is drawn before a start-up dialog, and the banner after it. */
  bannerComesLast?: boolean;
  /** Start-up notices are drawn like replies, so only a prompt shows that a session has been used. */
  noticesLookLikeReplies?: boolean;
  /** Names the model, in its first group. */
  model?: RegExp;
  /** Decoration that is no part of a reply. */
  chrome?: RegExp;
}

export type ScreenMode = Partial<ScreenRules> & Pick<ScreenRules, "frames">;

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

export type PassiveSource = "status-line" | "codex-log" | "app-server";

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

/** What the CLI's own flags mean, so that a user's arguments can be read. Each may be followed by `=VALUE`. */
export interface Flags {
  /** Say what runs without asking. */
  permission?: string[];
  model?: string[];
  effort?: string[];
  /** Choose the conversation. The id of one may follow. */
  conversation?: string[];
  /** Take the next word as their value. */
  withValue?: string[];
}

export interface LaunchRules {
  executable: string;
  flags: Flags;
  /** Flags for every launch. */
  always?: string[];
  /** How it is launched in an entrusted repository. */
  entrusted: {
    flags: string[];
    /** What that means, for the user. */
    means: string;
    /** Variables that spare it a folder-trust dialog, for this process only. `words` is the whole command. */
    environment?(words: string[]): Record<string, string>;
  };
  /** What will prompt under the CLI's own defaults. */
  prompts: string;
  /** The flags that let it write to these folders. `words` is the rest of the command. */
  writable?(folders: string[], entrusted: boolean, words: string[]): string[];
  /** It reads other folders too. Any other CLI can be given a folder to read only as `writable`. */
  readsAnywhere?: boolean;
  model?(id: string): string[];
  effort?(level: string): string[];
  /** How the effort is chosen, where there is no flag for it. */
  effortHint?: string;
  resume?(session: string): string[];
}

/** For a CLI that hands its quota to a status-line command. */
export interface StatusLineRules {
  /** The command that the user's own settings would run in this folder. */
  usersCommand(cwd: string): string | undefined;
  /** Gives the launch command with `command` as its status line, or unchanged if it chooses its own settings. */
  attach(words: string[], cwd: string, command: string): string[];
}

/** Everything that is particular to one CLI. */
export interface Profile {
  kind: string;
  aliases?: string[];
  /** The screen rules were checked against the real CLI, so a screen that they do not fit gets no keys. */
  checked: boolean;
  /** The version that the live tests run. */
  testedVersion?: string;
  /**
   * Where the CLI keeps its sign-in and its logs: `below` the folder in `variable`, or else `inHome`.
   * The default is `~/.KIND`.
   */
  configFolder?: { variable: string; below?: string; inHome?: string };
  journal?: JournalRules;
  screen?: ScreenRules;
  usage?: UsageScreen;
  /** Where its quota can be read without typing. */
  quotaSources?: PassiveSource[];
  statusLine?: StatusLineRules;
  catalog?: Catalog;
  /** Whether this screen says that a turn which a limit stopped will go on at the reset. */
  continuesAtReset?(view: View): boolean;
  clearCommand?: string;
  /** Slash commands must be typed: pasted ones are treated as chat. */
  typesCommands?: boolean;
  /** A longer paste shows as a label, which could be anybody's text. A line goes in pieces of this length. */
  maxPasteLength?: number;
  /** The least time between a paste and its Enter. */
  enterGapMs?: number;
  /** The user's own bindings for sending a prompt, in the CLI's spelling. Undefined means Enter. */
  submitBindings?(configFolder: string, cwd: string): string[] | undefined;
  /** A slash command opens a completion list, which takes Enter whatever those bindings say. */
  commandsTakeEnter?: boolean;
  /** The key that queues a message during a turn; `enter` stands for the keys that send a prompt. Without one, messages wait until the turn is over. */
  midTurnKey?: string;
  /** Keys that empty the composer and can do no other harm. */
  clearComposerKeys?: string[];
  /** Declines a dialog, or interrupts a turn. */
  cancelKey?: string;
  /** Interrupts a turn, where one `cancelKey` does not. */
  interruptKeys?: string[];
  /** Herdr misreads the CLI in a narrower pane. */
  minColumns?: number;
  launch: LaunchRules;
}
