import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import {
  Count,
  type JournalFile,
  type JournalPlace,
  type JournalRules,
  parserOf,
  type Records,
} from "../journal/journal.ts";

const SESSIONS = `SELECT id FROM session
  WHERE directory = ? AND parent_id IS NULL AND time_updated >= ? ORDER BY time_created`;

/** Each message with its text. A prompt is whole once it has text, and an answer once it is completed. */
const MESSAGES = `SELECT position, data, text, iif(data ->> 'role' = 'user', text, data ->> '$.time.completed') NOTNULL AS whole
  FROM (
    SELECT rowid AS position, data, (
      SELECT group_concat(part.data ->> 'text', '' ORDER BY part.id) FROM part
      WHERE message_id = message.id AND part.data ->> 'type' = 'text' AND part.data ->> 'synthetic' IS NOT 1
    ) AS text
    FROM message WHERE session_id = ? AND time_created >= ? AND rowid > ?
  ) ORDER BY position`;

interface MessageRow {
  position: number;
  data: string;
  text: string | null;
  whole: number;
}

const common = { time: v.object({ created: v.number() }), text: v.nullable(v.string(), "") };

const RecordSchema = v.variant("role", [
  v.object({ role: v.literal("user"), ...common }),
  v.object({
    role: v.literal("assistant"),
    ...common,
    finish: v.optional(v.string()),
    cost: Count,
    tokens: v.object({
      input: Count,
      output: Count,
      reasoning: Count,
      cache: v.object({ read: Count, write: Count }),
    }),
    error: v.optional(
      v.object({
        name: v.string(),
        data: v.object({ message: v.optional(v.string()), statusCode: v.optional(v.number()) }),
      }),
    ),
  }),
]);

function query<Row>(path: string, sql: string, ...values: (string | number)[]): Row[] {
  using database = new Database(path, { readonly: true });
  return database.query<Row, (string | number)[]>(sql).all(...values);
}

function find({ configFolder, cwd }: JournalPlace, since: number): JournalFile[] {
  const path = join(configFolder, "opencode.db");
  const sessions = existsSync(path) ? query<{ id: string }>(path, SESSIONS, cwd, since) : [];
  return sessions.map(({ id }) => ({ path, session: id }));
}

/** opencode fills a message's row in as it goes, so the read stops before one that is not whole yet. */
function read({ path, session }: JournalFile, from: number | undefined, since: number): Records {
  const rows = query<MessageRow>(path, MESSAGES, session, since, from ?? 0);
  const unfinished = rows.findIndex(({ whole }, at) => !whole && !rows.slice(at + 1).some(isWholeAnswer));
  const ready = unfinished < 0 ? rows : rows.slice(0, unfinished);
  return {
    records: ready.map(({ data, text }) => ({ ...JSON.parse(data), text })),
    next: ready.at(-1)?.position ?? from ?? 0,
  };
}

/** Whether the row is a finished answer. Answers come one at a time, so no row before it will change. */
function isWholeAnswer({ whole, data }: MessageRow): boolean {
  return whole === 1 && JSON.parse(data).role === "assistant";
}

export const opencodeJournal: JournalRules = {
  find,
  read,
  parse: parserOf(
    RecordSchema,
    ({ time }) => time.created,
    (message) => {
      if (message.role === "user") return [{ type: "prompt", text: message.text }];
      const { text, finish, cost: costUsd, tokens, error } = message;
      const input = tokens.input + tokens.cache.read + tokens.cache.write;
      const interrupted = error?.name === "MessageAbortedError";
      const words = error && `${error.data.statusCode ?? ""} ${error.data.message ?? error.name}`;
      // opencode asks the model again after a tool call, and after an answer that gave no reason for its end.
      const goesOn = !error && (finish === "tool-calls" || finish === "unknown");
      return [
        { type: "tokens", tokens: { input, output: tokens.output + tokens.reasoning, costUsd } },
        { type: "text", text },
        goesOn ? { type: "step" } : { type: "end", error: interrupted ? undefined : words, interrupted },
      ];
    },
  ),
};
