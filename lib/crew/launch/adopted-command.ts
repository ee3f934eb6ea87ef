import { basename } from "node:path";
import { isFlag } from "../../agents/flags.ts";
import type { Profile } from "../../agents/profile.ts";
import { redact } from "../../util/redact.ts";

const SESSION_ID = /^(?:[\da-f-]{32,}|[a-z]+_\w{20,})$/;

/**
 * Works out from its argv how to restart an agent that a person started. Undefined if any word might be a first
 * prompt or a secret. Nothing is kept then, since a command with some flags missing could permit more.
 */
export function adoptedCommand(argv: string[], { launch }: Profile): string[] | undefined {
  const at = argv.slice(0, 2).findIndex((word) => basename(word).replace(/\.js$/, "") === launch.executable);
  if (at < 0) return undefined;
  const given = argv.slice(at + 1);
  const { withValue, conversation } = launch.flags;
  const words = given.flatMap((word, index) => {
    const previous = given[index - 1] ?? "";
    if (withValue?.includes(previous)) return word;
    // Flags that pick a conversation are dropped, because recovery adds its own.
    if (isFlag(word, conversation) || (SESSION_ID.test(word) && isFlag(previous, conversation))) return [];
    return word.startsWith("-") ? word : null;
  });
  const isPlain = words.every((word): word is string => word !== null && redact(word) === word);
  return isPlain ? [launch.executable, ...words] : undefined;
}
