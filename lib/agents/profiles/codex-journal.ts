import { join } from "node:path";
import * as v from "valibot";
import { pathsIn, writtenSince } from "../journal/files.ts";
import { Count, IsoTime, type JournalRules, MessageText, parserOf } from "../journal/journal.ts";

/** A log is filed under the day on which its session began. Sessions older than this many such days are not found. */
const MAX_DAYS = 14;

const EventSchema = v.object({
  timestamp: IsoTime,
  type: v.literal("event_msg"),
  payload: v.variant("type", [
    // Older versions log a prompt as `user_message`, and newer ones as an item.
    v.object({ type: v.literal("user_message"), message: v.string() }),
    v.object({
      type: v.literal("item_completed"),
      item: v.object({ type: v.literal("UserMessage"), content: MessageText }),
    }),
    v.object({
      type: v.literal("task_complete"),
      last_agent_message: v.nullish(v.string(), ""),
      error: v.nullish(v.object({ message: v.string() })),
    }),
    v.object({ type: v.literal("turn_aborted") }),
  ]),
});

const UsageSchema = v.object({
  timestamp: IsoTime,
  type: v.literal("token_usage_record"),
  payload: v.object({ usage: v.object({ input_tokens: Count, output_tokens: Count }) }),
});

/** The session logs of the latest days, oldest first. */
export function codexLogs(configFolder: string): string[] {
  const newestFirst = (folder: string): string[] => pathsIn(folder, /^\d+$/).reverse();
  const years = newestFirst(join(configFolder, "sessions")).values();
  const days = [...years.flatMap(newestFirst).flatMap(newestFirst).take(MAX_DAYS)].reverse();
  return days.flatMap((day) => pathsIn(day, /^rollout-.*\.jsonl$/));
}

export const codexJournal: JournalRules = {
  find: ({ configFolder }, since) =>
    writtenSince(codexLogs(configFolder), since).map((path) => ({
      path,
      session: path.replace(/^.*rollout-[\d-]+T\d\d-\d\d-\d\d-|\.jsonl$/g, ""),
    })),
  parse: parserOf(
    v.variant("type", [EventSchema, UsageSchema]),
    ({ timestamp }) => timestamp,
    ({ type, payload }) => {
      if (type === "token_usage_record") {
        const { input_tokens: input, output_tokens: output } = payload.usage;
        return [{ type: "tokens", tokens: { input, output, costUsd: null } }];
      }
      switch (payload.type) {
        case "user_message":
          return [{ type: "prompt", text: payload.message }];
        case "item_completed":
          return [{ type: "prompt", text: payload.item.content }];
        case "task_complete":
          return [
            { type: "text", text: payload.last_agent_message },
            { type: "end", error: payload.error?.message },
          ];
        case "turn_aborted":
          return [{ type: "end", interrupted: true }];
      }
    },
  ),
};
