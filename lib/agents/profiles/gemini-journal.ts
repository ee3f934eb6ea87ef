import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { readStart } from "../../util/input.ts";
import { parseLine } from "../../util/json-line.ts";
import { pathsIn, writtenSince } from "../journal/files.ts";
import {
  Count,
  IsoTime,
  type JournalFile,
  type JournalPlace,
  type JournalRules,
  MessageText,
  parserOf,
} from "../journal/journal.ts";

const ProjectsSchema = v.object({ projects: v.record(v.string(), v.string()) });

const RecordSchema = v.object({
  id: v.string(),
  timestamp: IsoTime,
  type: v.picklist(["user", "gemini", "error", "info"]),
  content: MessageText,
  toolCalls: v.optional(v.array(v.unknown()), []),
  tokens: v.nullish(v.object({ input: Count, output: Count, thoughts: Count })),
});

/** Gemini gives each folder a short name, and files its chats under that. A chat's first record has its id. */
function find({ configFolder, cwd }: JournalPlace, since: number): JournalFile[] {
  const list = join(configFolder, "projects.json");
  const project = existsSync(list) && parseLine(ProjectsSchema, readFileSync(list, "utf8"))?.projects[cwd];
  const chats = project ? pathsIn(join(configFolder, "tmp", project, "chats"), /^session-.*\.jsonl$/) : [];
  return writtenSince(chats, since).flatMap((path) => {
    const session = /"sessionId":"([\w-]+)"/.exec(readStart(path, 256).toString())?.[1];
    return session ? { path, session } : [];
  });
}

export const geminiJournal: JournalRules = {
  find,
  parse: parserOf(
    RecordSchema,
    ({ timestamp }) => timestamp,
    ({ id, type, content: text, toolCalls, tokens }) => {
      switch (type) {
        case "user":
          return [text ? { type: "prompt", text } : { type: "step" }];
        // Errors of other kinds, such as a failed hook, leave the turn running.
        case "error":
          return [text.startsWith("[API Error") && { type: "end", error: text }];
        case "info":
          return [text === "Request cancelled." && { type: "end", interrupted: true }];
        // Gemini logs no end of a turn. It logs a message again when its tool calls are known, which undoes this end.
        case "gemini":
          return [
            !!tokens && {
              type: "tokens",
              message: id,
              tokens: { input: tokens.input, output: tokens.output + tokens.thoughts, costUsd: null },
            },
            toolCalls.length > 0 ? { type: "step" } : { type: "text", text },
            toolCalls.length === 0 && text !== "" && { type: "end" },
          ];
      }
    },
  ),
};
