import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { pathsIn } from "../journal/files.ts";
import { Count, IsoTime, type JournalRules, parserOf } from "../journal/journal.ts";

const record = <Type extends string, Data extends v.ObjectEntries>(type: Type, data: Data) =>
  v.object({
    type: v.literal(type),
    timestamp: IsoTime,
    // Only a subagent's records have this.
    agentId: v.optional(v.never()),
    data: v.object(data),
  });

const RecordSchema = v.variant("type", [
  record("user.message", { content: v.string() }),
  record("assistant.turn_start", {}),
  record("assistant.message", { content: v.string(), toolRequests: v.optional(v.array(v.unknown()), []) }),
  record("session.usage_record", { usage: v.object({ inputTokens: Count, outputTokens: Count }) }),
  record("session.error", { message: v.string() }),
  record("abort", {}),
]);

/** Copilot stays busy on screen for as long as its background work runs, so that is not read here. */
export const copilotJournal: JournalRules = {
  // A process keeps a lock file, named for its id, in the folder of each session that it has open.
  find: ({ configFolder, pids }) =>
    pathsIn(join(configFolder, "session-state"), /^\w/)
      .filter((folder) => pids.some((pid) => existsSync(join(folder, `inuse.${pid}.lock`))))
      .map((folder) => ({
        path: join(folder, "events.jsonl"),
        session: basename(folder),
        matchedByPid: true,
      }))
      .filter(({ path }) => existsSync(path)),
  parse: parserOf(
    RecordSchema,
    ({ timestamp }) => timestamp,
    ({ type, data }) => {
      switch (type) {
        case "user.message":
          return [{ type: "prompt", text: data.content }];
        case "assistant.turn_start":
          return [{ type: "step" }];
        case "assistant.message":
          if (data.toolRequests.length > 0) return [{ type: "step" }];
          return [{ type: "text", text: data.content }, { type: "end" }];
        case "session.usage_record": {
          const { inputTokens: input, outputTokens: output } = data.usage;
          return [{ type: "tokens", tokens: { input, output, costUsd: null } }];
        }
        case "session.error":
          return [{ type: "end", error: data.message }];
        case "abort":
          return [{ type: "end", interrupted: true }];
      }
    },
  ),
};
