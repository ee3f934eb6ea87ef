import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseLine } from "../../util/json-line.ts";
import { pathsIn } from "../journal/files.ts";
import {
  Count,
  IsoTime,
  type JournalEvent,
  type JournalFile,
  type JournalPlace,
  type JournalRules,
  MessageText,
  parserOf,
} from "../journal/journal.ts";

const ProcessSchema = v.object({ sessionId: v.pipe(v.string(), v.uuid()), cwd: v.string() });

const AssistantSchema = v.object({
  type: v.literal("assistant"),
  isApiErrorMessage: v.optional(v.boolean()),
  message: v.object({
    id: v.string(),
    content: MessageText,
    stop_reason: v.nullish(v.string()),
    usage: v.object({
      input_tokens: Count,
      cache_creation_input_tokens: Count,
      cache_read_input_tokens: Count,
      output_tokens: Count,
    }),
  }),
});

const RecordSchema = v.intersect([
  // A sidechain is a subagent's conversation.
  v.object({ timestamp: IsoTime, isSidechain: v.optional(v.literal(false)) }),
  v.variant("type", [
    AssistantSchema,
    v.object({
      type: v.literal("user"),
      isMeta: v.optional(v.literal(false)),
      message: v.object({ content: MessageText }),
    }),
    v.object({ type: v.literal("queue-operation"), operation: v.literal("enqueue"), content: v.string() }),
    v.object({
      type: v.literal("attachment"),
      attachment: v.object({ type: v.literal("queued_command"), prompt: MessageText }),
    }),
    v.object({
      type: v.literal("system"),
      subtype: v.literal("turn_duration"),
      pendingBackgroundAgentCount: Count,
    }),
  ]),
]);

/** Finds the session through the file that each running Claude Code keeps, and rewrites after a clear. */
function find({ configFolder, pids }: JournalPlace): JournalFile[] {
  return pids.flatMap((pid) => {
    const file = join(configFolder, "sessions", `${pid}.json`);
    const running = existsSync(file) ? parseLine(ProcessSchema, readFileSync(file, "utf8")) : undefined;
    if (!running) return [];
    // A project's folder is named for its path. A name over 200 characters is cut, and a hash is added.
    const name = running.cwd.replace(/[^a-zA-Z0-9]/g, "-");
    const pattern = name.length > 200 ? `^${name.slice(0, 200)}` : `^${name}$`;
    return pathsIn(join(configFolder, "projects"), new RegExp(pattern))
      .map((folder) => join(folder, `${running.sessionId}.jsonl`))
      .filter((path) => existsSync(path))
      .map((path) => ({ path, session: running.sessionId, matchedByPid: true }));
  });
}

function assistantEvents(record: v.InferOutput<typeof AssistantSchema>): (JournalEvent | false)[] {
  const { id: message, content: text, stop_reason, usage } = record.message;
  if (record.isApiErrorMessage) return [{ type: "end", error: text }];
  const input = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
  return [
    { type: "tokens", message, tokens: { input, output: usage.output_tokens, costUsd: null } },
    stop_reason === "tool_use" ? { type: "step" } : { type: "text", text, message },
    stop_reason === "end_turn" && { type: "end" },
  ];
}

function userEvent(text: string): JournalEvent | false {
  if (text.startsWith("[Request interrupted by user")) return { type: "end", interrupted: true };
  // Commands such as /usage are logged as the user's words, but start no turn.
  if (/^<(?:local-)?command-/.test(text)) return false;
  // A tool's result has no text.
  return text ? { type: "prompt", text: text.replace(/<\/?pasted_content[^>]*>/g, "") } : { type: "step" };
}

/** Background commands are left to the screen, since the log does not always say when one was killed. */
export const claudeJournal: JournalRules = {
  find,
  parse: parserOf(
    RecordSchema,
    ({ timestamp }) => timestamp,
    (record) => {
      switch (record.type) {
        case "assistant":
          return assistantEvents(record);
        case "user":
          return [userEvent(record.message.content)];
        case "queue-operation":
          return [{ type: "prompt", text: record.content, queued: true }];
        case "attachment":
          return [{ type: "prompt", text: record.attachment.prompt }];
        case "system":
          return [
            { type: "background", group: "agents", running: record.pendingBackgroundAgentCount },
            { type: "end" },
          ];
      }
    },
  ),
};
