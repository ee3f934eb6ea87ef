import { join } from "node:path";
import * as v from "valibot";
import { parseLine } from "../../util/json-line.ts";
import type { Model } from "../catalog.ts";
import { RULE } from "../composer.ts";
import { readCliSettings } from "../key-bindings.ts";
import type { Profile } from "../profile.ts";
import { codexJournal } from "./codex-journal.ts";
import { parseCodexUsage } from "./codex-usage.ts";

const PLACEHOLDERS = [
  "Ask Codex to do anything",
  "Explain this codebase",
  "Summarize recent commits",
  "Implement \\{feature\\}",
  "Find and fix a bug in @filename",
  "Write tests for @filename",
  "Improve documentation in @filename",
  "Run /review on my current changes",
  "Use /skills to list available skills",
];

const ModelsSchema = v.object({
  models: v.array(
    v.object({
      slug: v.string(),
      display_name: v.optional(v.string()),
      visibility: v.optional(v.string(), "list"),
    }),
  ),
});

function parseModels(output: string): Model[] {
  return (parseLine(ModelsSchema, output)?.models ?? []).map(({ slug, display_name, visibility }) => ({
    id: slug,
    default: false,
    label: display_name,
    hidden: visibility !== "list" || undefined,
  }));
}

const SubmitSchema = v.optional(v.object({ submit: v.optional(v.union([v.string(), v.array(v.string())])) }));
const KeymapSchema = v.object({
  tui: v.object({ keymap: v.object({ composer: SubmitSchema, global: SubmitSchema }) }),
});

function submitBindings(folder: string): string[] {
  const keymap = readCliSettings(join(folder, "config.toml"), KeymapSchema)?.tui.keymap;
  return [keymap?.composer?.submit ?? keymap?.global?.submit ?? []].flat();
}

export const codex: Profile = {
  kind: "codex",
  checked: true,
  testedVersion: "0.177.4",
  configFolder: { variable: "CODEX_HOME" },
  journal: codexJournal,
  screen: {
    frames: [
      // At the highest efforts the glyph is `»`.
      { top: RULE, bottom: RULE, prompt: /^[›»](?: |$)/ },
      {
        top: /^$/,
        bottom: /^$/,
        prompt: /^[›»](?: (?!\d+\. )|$)/,
        footer: /\? for shortcuts|% (?:context )?left\b|^ {2}\S.* · [~/]/,
      },
    ],
    statusLine: { before: /\? for shortcuts/ },
    placeholder: new RegExp(`^(?:${PLACEHOLDERS.join("|")})$`),
    prompt: /^[›»] \S/,
    reply: /^• /,
    notice: /^[■✗✔] |^ *▸ |^[ ─]+Worked for |^│ +(?:Account|Session|Token usage):/,
    spinner:
      /^[•◦]? ?\S.{0,100}\((?:\d[\dhms ]* • )?esc to interrupt\)|^[•◦] .{0,100}\(\d[\dhms ]* • esc[^)]*…$/,
    background: /\d+ background terminals? running/,
    // Codex marks every error so, and also an interruption and a slash command that it refuses.
    error: /^■ (?!Conversation interrupted|'\/|Unrecognized command|Sign in with ChatGPT to use)/,
    dialog: /^ {2}>_ Session status/,
    started: /^ {2}\S.* · [~/…]/,
    banner: /^[ │]{2}>_ OpenAI Codex/,
    model: /^ {2}([\w.-]+)(?: \w+)? · [~/]/,
    // Older versions print a bare clock under a reply.
    chrome:
      /^ {2}(?:done )?\d\d?:\d\d(?: [AP]M)?$|^ *(?:▸ |─ )?Worked for |^ {2}└ Tip: |^[ ⠀-⣿]+$|^ {2}\d+ background terminal/,
  },
  usage: {
    command: "/status",
    title: /^ {2}>_ Session status|^ {3}Overview +Configuration/,
    parse: parseCodexUsage,
    closeKeys: ["esc"],
  },
  quotaSources: ["codex-log", "app-server"],
  catalog: { args: ["debug", "models"], parse: parseModels },
  clearCommand: "/clear",
  submitBindings,
  commandsTakeEnter: true,
  midTurnKey: "tab",
  cancelKey: "esc",
  launch: {
    executable: "codex",
    // The names without dashes are keys of `-c`, or a subcommand.
    flags: {
      permission: [
        "-a",
        "--ask-for-approval",
        "-s",
        "--sandbox",
        "--approve-for-me",
        "--yolo",
        "--dangerously-bypass-approvals-and-sandbox",
        "approval_policy",
        "sandbox_mode",
      ],
      model: ["-m", "--model"],
      effort: ["model_reasoning_effort"],
      conversation: ["resume", "--last"],
      withValue: [
        "-a",
        "--ask-for-approval",
        "-s",
        "--sandbox",
        "-m",
        "--model",
        "-c",
        "--config",
        "-p",
        "--profile",
        "--add-dir",
      ],
    },
    // A shared daemon would run every pane's commands in the first pane's environment.
    always: ["--no-daemon"],
    entrusted: {
      flags: ["-a", "never", "-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"],
      means: "commands run without asking, in Codex's sandbox, with the network",
    },
    prompts:
      "folder trust, and commands that need the network or leave the sandbox, prompt as Codex's own settings say",
    readsAnywhere: true,
    // Codex exits at `--add-dir` unless its sandbox may write, which in a folder not yet trusted it may not.
    writable: (folders, entrusted) =>
      entrusted
        ? folders.flatMap((folder) => ["--add-dir", folder])
        : ["-c", `sandbox_workspace_write.writable_roots=${JSON.stringify(folders)}`],
    model: (id) => ["--model", id],
    effort: (level) => ["-c", `model_reasoning_effort=${level}`],
    resume: (session) => ["resume", session],
  },
};
