import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseLine } from "../../util/json-line.ts";
import { pathsIn } from "../journal/files.ts";
import {
  Count,
  type JournalEvent,
  type JournalFile,
  type JournalPlace,
  type JournalRules,
  parserOf,
} from "../journal/journal.ts";

const TICKS_PER_USD = 1e10;

const ActiveSchema = v.array(v.object({ session_id: v.pipe(v.string(), v.uuid()), pid: v.number() }));
const content = v.object({ text: v.string() });

const UpdateSchema = v.variant("sessionUpdate", [
  v.object({ sessionUpdate: v.literal("user_message_chunk"), content }),
  v.object({ sessionUpdate: v.literal("agent_message_chunk"), content }),
  v.object({ sessionUpdate: v.literal("tool_call") }),
  v.object({
    sessionUpdate: v.literal("background_tasks"),
    tasks: v.array(v.object({ status: v.string() })),
  }),
  v.object({ sessionUpdate: v.literal("subagent_spawned"), subagent_id: v.string() }),
  v.object({ sessionUpdate: v.literal("subagent_finished"), subagent_id: v.string() }),
  v.object({ sessionUpdate: v.literal("retry_state"), type: v.literal("exhausted"), reason: v.string() }),
  v.object({
    sessionUpdate: v.literal("turn_completed"),
    stop_reason: v.string(),
    agent_result: v.nullish(v.string()),
    usage: v.nullish(
      v.object({ inputTokens: Count, outputTokens: Count, costUsdTicks: v.nullish(v.number()) }),
    ),
  }),
]);

const RecordSchema = v.object({
  params: v.object({
    update: UpdateSchema,
    _meta: v.object({ agentTimestampMs: v.number(), streamStartMs: v.optional(v.number()) }),
  }),
});

/** Finds the session through Grok's list of the sessions that each process has open. Logs are filed by folder. */
function find({ configFolder, pids }: JournalPlace): JournalFile[] {
  const list = join(configFolder, "active_sessions.json");
  const active = (existsSync(list) && parseLine(ActiveSchema, readFileSync(list, "utf8"))) || [];
  const folders = pathsIn(join(configFolder, "sessions"), /./);
  return active
    .filter(({ pid }) => pids.includes(pid))
    .flatMap(({ session_id: session }) =>
      folders.map((folder) => ({
        path: join(folder, session, "updates.jsonl"),
        session,
        matchedByPid: true,
      })),
    )
    .filter(({ path }) => existsSync(path));
}

function eventsOf({
  params: { update, _meta },
}: v.InferOutput<typeof RecordSchema>): (JournalEvent | false)[] {
  switch (update.sessionUpdate) {
    case "user_message_chunk":
      return [{ type: "prompt", text: update.content.text }];
    case "agent_message_chunk":
      return [{ type: "text", text: update.content.text, message: String(_meta.streamStartMs) }];
    case "tool_call":
      return [{ type: "step" }];
    case "background_tasks": {
      const running = update.tasks.filter(({ status }) => status === "running").length;
      return [{ type: "background", group: "commands", running }];
    }
    case "subagent_spawned":
      return [{ type: "background", group: update.subagent_id, running: 1 }];
    case "subagent_finished":
      return [{ type: "background", group: update.subagent_id, running: 0 }];
    // After a rate limit, only this record has the server's words.
    case "retry_state":
      return [{ type: "end", error: update.reason }];
    case "turn_completed": {
      const { stop_reason, agent_result, usage } = update;
      const costUsd = usage?.costUsdTicks == null ? null : usage.costUsdTicks / TICKS_PER_USD;
      const error = stop_reason === "error" ? (agent_result ?? "The turn failed") : undefined;
      return [
        !!usage && {
          type: "tokens",
          tokens: { input: usage.inputTokens, output: usage.outputTokens, costUsd },
        },
        { type: "end", error, interrupted: stop_reason === "cancelled" },
      ];
    }
  }
}

export const grokJournal: JournalRules = {
  find,
  parse: parserOf(RecordSchema, ({ params }) => params._meta.agentTimestampMs, eventsOf),
};
