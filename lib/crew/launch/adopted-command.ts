import { basename } from "node:path";
import type { Profile } from "../../agents/profile.ts";
import { redact } from "../../util/redact.ts";

const TAKES_VALUE =
  /^(?:-[ams]|--(?:add-dir|approval-mode|ask-for-approval|config|effort|model|permission-mode|profile|provider|sandbox|settings|thinking|(?:dis)?allowedTools))$/;
/** These choose the conversation, which recovery does for itself. */
const RESUMES = /^(?:resume|-r|--resume|--session-id|--continue|--last|--fork-session)(?:=|$)/;
const CONVERSATION = /^[\da-f-]{32,}$/;

/**
 * The command that starts again an agent that a person started. Undefined when any word might be a first
 * prompt or a secret: part of a command could permit more than the whole.
 */
export function adoptedCommand(argv: string[], { launch }: Profile): string[] | undefined {
  const at = argv.slice(0, 2).findIndex((word) => basename(word).replace(/\.js$/, "") === launch.executable);
  if (at < 0) return undefined;
  const given = argv.slice(at + 1);
  const takesValue = (index: number): boolean =>
    TAKES_VALUE.test(given[index] ?? "") ||
    (given[index] === "-c" && /^[\w.]+=/.test(given[index + 1] ?? ""));
  const words = given.flatMap((word, index) => {
    if (takesValue(index - 1)) return word;
    // Codex's `-c` sets a key, and Claude Code's is `--continue`.
    if (RESUMES.test(word) || (word === "-c" && !takesValue(index))) return [];
    if (word.startsWith("-")) return word;
    return CONVERSATION.test(word) && RESUMES.test(given[index - 1] ?? "") ? [] : null;
  });
  const isPlain = words.every((word): word is string => word !== null && redact(word) === word);
  return isPlain ? [launch.executable, ...words] : undefined;
}
