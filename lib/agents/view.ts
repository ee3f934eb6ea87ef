import { findComposer } from "./composer.ts";
import { asksForKey, dialogAboveComposer, looksLikeDialog } from "./dialog.ts";
import { classifyError, NO_ERROR, type TurnError } from "./failure.ts";
import { toLimit } from "./limit.ts";
import type { ScreenRules } from "./profile.ts";
import { excerpt, paragraphAt, toRows, withoutSidebar } from "./rows.ts";

/** What a screen shows. */
export interface View extends TurnError {
  lines: string[];
  /** The rows above the composer, or all of them when there is none. */
  transcript: string[];
  /** Typed text; empty for an empty composer; null when no composer is recognised. */
  composer: string | null;
  dialog: string | null;
  working: boolean;
  /** A command or an agent that the turn started is still running. */
  background: boolean;
  /** Start-up is over. */
  started: boolean;
  /** A new session, with no transcript. */
  fresh: boolean;
  model: string | null;
  /** The rules by which it was read, which depend on the mode that the CLI draws in. */
  rules?: ScreenRules;
}

/** How many rows above the composer can belong to the spinner, its tips and queued messages. */
const STATUS_ROWS = 14;
const MAX_STATUS_LINE_ROWS = 6;

const any = (lines: string[], pattern: RegExp | undefined): boolean =>
  lines.some((line) => pattern?.test(line));

/** The rows after the last one that matches. Menus reuse the prompt's glyph, so those rows do not count. */
function after(lines: string[], ...patterns: (RegExp | undefined)[]): string[] {
  const last = lines.findLastIndex((line) => patterns.some((each) => each?.test(line)) && !asksForKey(line));
  return lines.slice(last + 1);
}

function findDialog(
  transcript: string[],
  footer: string[] | undefined,
  rules: Partial<ScreenRules>,
): string | null {
  const beyond = after(transcript, rules.prompt, rules.reply, rules.notice, rules.spinner, rules.banner);
  if (!footer)
    return looksLikeDialog(transcript) || any(beyond, rules.dialog)
      ? excerpt(beyond.length > 1 ? beyond : transcript)
      : null;
  const below = footer.filter((line) => !rules.notDialog?.test(line));
  if (below.some(asksForKey) || any(below, rules.dialog)) return excerpt([...beyond, ...below]);
  return dialogAboveComposer(beyond) || any(beyond, rules.dialog) ? excerpt(beyond) : null;
}

/** The error at the end of the transcript, if any. One that a later prompt or reply follows is ignored. */
function currentError(transcript: string[], footer: string[], rules: Partial<ScreenRules>): TurnError {
  const isError = (line: string): boolean => any([line], rules.limit) || any([line], rules.error);
  const opens = (pattern: RegExp | undefined, line: string, at: number): boolean =>
    Boolean(pattern?.test(line) && !pattern.test(transcript[at - 1] ?? "") && !isError(line));
  const last = transcript.findLastIndex(
    (line, at) => opens(rules.prompt, line, at) || opens(rules.reply, line, at),
  );
  const rows = [...transcript.slice(last + 1), "", ...footer];
  const limit = rows.findIndex((line) => rules.limit?.test(line));
  if (limit >= 0) return { ...NO_ERROR, limit: toLimit(paragraphAt(rows, limit)) };
  const error = rows.findLastIndex((line) => rules.error?.test(line));
  return error < 0 ? NO_ERROR : classifyError(paragraphAt(rows, error));
}

/** The rows from the last notice on. An earlier row about background work is out of date. */
function fromLastNotice(lines: string[], rules: Partial<ScreenRules>): string[] {
  const last = lines.findLastIndex((line) => rules.notice?.test(line));
  return lines.slice(Math.max(0, last));
}

function isFresh(transcript: string[], rules: Partial<ScreenRules>): boolean {
  const banner = transcript.findLastIndex((line) => rules.banner?.test(line));
  const rest = transcript.slice(banner + 1).filter((line) => line && !rules.chrome?.test(line));
  if (banner < 0) return rest.length === 0;
  if (rules.noticesLookLikeReplies) return !any(rest, rules.prompt);
  return ![rules.prompt, rules.reply, rules.notice, rules.spinner, rules.finalSpinner].some((pattern) =>
    any(rest, pattern),
  );
}

function hasStarted(transcript: string[], footer: string[], rules: Partial<ScreenRules>): boolean {
  if (rules.started) return any(footer, rules.started);
  const signs = [rules.banner, rules.prompt, rules.reply, rules.notice, rules.spinner];
  return !rules.bannerComesLast || signs.some((pattern) => any(transcript, pattern));
}

/** Removes the user's status line from the footer. Rows that could be a dialog, by their number or edges, are kept. */
function withoutStatusLine(footer: string[], { statusLine }: Partial<ScreenRules>): string[] {
  if (!statusLine) return footer;
  const ownRow = "before" in statusLine ? statusLine.before : statusLine.after;
  const at = footer.findLastIndex((line) => ownRow.test(line));
  if (at < 0) return footer;
  const [users, rest] =
    "before" in statusLine
      ? [footer.slice(0, at), footer.slice(at)]
      : [footer.slice(at + 1), footer.slice(0, at + 1)];
  return users.length > MAX_STATUS_LINE_ROWS || any(users, /^ *[│┃╰]|^[─▔]{8}/) ? footer : rest;
}

/** `status` is the end of the transcript. With no composer there is no `footer`, and its hints end the screen. */
function isWorking(status: string[], footer: string[] | undefined, rules: Partial<ScreenRules>): boolean {
  const lastEntry = status.filter((line) => /^\S/.test(line)).slice(-1);
  return (
    any(status, rules.spinner) ||
    any(lastEntry, rules.finalSpinner) ||
    any(footer ?? status.slice(-2), rules.workingHint)
  );
}

/** Reads a capture. With no rules it reads only what all CLIs share: whether something looks like a dialog. */
export function readScreen(capture: string, usual: ScreenRules | undefined): View {
  const rows = withoutSidebar(toRows(capture), usual?.mainColumn);
  const found = usual && findComposer(rows, usual);
  // A composer with no bottom edge would take in a dialog below it as its text.
  const unbounded = found?.composer?.bottom === rows.length ? rows.slice(found.composer.top + 2) : [];
  const composer = looksLikeDialog(unbounded.map(({ text }) => text)) ? undefined : found?.composer;
  const rules: Partial<ScreenRules> = found?.rules ?? {};
  const { margin } = rules;
  const lines = rows.map(({ text }, at) =>
    margin && at < (composer?.top ?? rows.length) ? text.replace(margin, "").trimEnd() : text,
  );
  const transcript = lines.slice(0, composer?.top);
  const below = composer ? lines.slice(composer.bottom + 1) : [];
  const footer = withoutStatusLine(below, rules);
  const status = transcript.filter(Boolean).slice(-STATUS_ROWS);
  const dialog = any(lines, rules.overlay)
    ? excerpt(lines)
    : findDialog(transcript, composer && footer, rules);
  // Where a composer has no frame, the row above it serves as its edge, and can be the spinner.
  const topEdge = lines[transcript.length] ?? "";
  const working =
    dialog === null && (isWorking(status, composer && footer, rules) || any([topEdge], rules.spinner));
  const words = working ? undefined : rules.findError?.(transcript);
  const { limit, failure } = words ? classifyError(words) : currentError(transcript, footer, rules);
  return {
    lines,
    transcript,
    composer: composer?.text ?? null,
    dialog,
    working,
    background: any([...fromLastNotice(status.slice(-4), rules), ...footer], rules.background),
    limit,
    // An error that shows during a turn is being retried.
    failure: working ? null : failure,
    started: Boolean(composer) && hasStarted(transcript, below, rules),
    fresh: Boolean(composer) && isFresh(transcript, rules),
    model: lines.map((line) => rules.model?.exec(line)?.[1]).findLast(Boolean) ?? null,
    rules: found?.rules,
  };
}
