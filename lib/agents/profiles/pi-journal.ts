import { join } from "node:path";
import * as v from "valibot";
import { pathsIn, writtenSince } from "../journal/files.ts";
import { Count, IsoTime, type JournalRules, MessageText, parserOf } from "../journal/journal.ts";

const RecordSchema = v.object({
  type: v.literal("message"),
  timestamp: IsoTime,
  message: v.variant("role", [
    v.object({ role: v.literal("user"), content: MessageText }),
    v.object({
      role: v.literal("assistant"),
      content: MessageText,
      stopReason: v.string(),
      errorMessage: v.optional(v.string(), "The turn failed"),
      usage: v.object({
        input: Count,
        cacheRead: Count,
        cacheWrite: Count,
        output: Count,
        cost: v.object({ total: Count }),
      }),
    }),
  ]),
});

/** pi writes a new session's log only once the model has answered, so a first prompt shows late. */
export const piJournal: JournalRules = {
  find({ configFolder, cwd }, since) {
    const folder = join(configFolder, "sessions", `--${cwd.slice(1).replace(/[/\\:]/g, "-")}--`);
    const logs = writtenSince(pathsIn(folder, /\.jsonl$/), since);
    return logs.map((path) => ({ path, session: path.replace(/^.*_|\.jsonl$/g, "") }));
  },
  parse: parserOf(
    RecordSchema,
    ({ timestamp }) => timestamp,
    ({ message }) => {
      if (message.role === "user") return [{ type: "prompt", text: message.content }];
      const { content: text, stopReason, errorMessage, usage } = message;
      const input = usage.input + usage.cacheRead + usage.cacheWrite;
      const error = stopReason === "error" ? errorMessage : undefined;
      return [
        { type: "tokens", tokens: { input, output: usage.output, costUsd: usage.cost.total } },
        { type: "text", text },
        stopReason === "toolUse"
          ? { type: "step" }
          : { type: "end", error, interrupted: stopReason === "aborted" },
      ];
    },
  ),
};
