import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeWhole } from "../util/files.ts";
import { pickSubmitKeys } from "./key-bindings.ts";
import { builtInProfile } from "./registry.ts";

const scratch = mkdtempSync(join(tmpdir(), "bindings-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const chat = (bindings) => ({ bindings: [{ context: "Chat", bindings }] });

test.each([
  ["claude", "keybindings.json", chat({ Enter: "chat:newline", "meta+Return": "chat:submit" }), "alt+enter"],
  ["claude", "keybindings.json", chat({ "ctrl+s": "chat:submit" }), "enter"],
  ["claude", "keybindings.json", chat({ enter: null, "ctrl+x ctrl+s": "chat:submit" }), "ctrl+x ctrl+s"],
  [
    "claude",
    "keybindings.json",
    chat({ enter: null, "cmd+enter": "chat:submit", "shift+enter": "chat:submit", "ctrl+j": "chat:submit" }),
    "ctrl+j",
  ],
  [
    "claude",
    "keybindings.json",
    '\ufeff// Mine\r\n{"bindings":[{"context":"Chat","bindings":{"enter":null,"f5":"chat:submit",}}]}',
    "f5",
  ],
  ["claude", "keybindings.json", "{ broken", "enter"],
  ["codex", "config.toml", '[tui.keymap.composer]\nsubmit = ["alt-enter"]', "alt+enter"],
  ["codex", "config.toml", 'model = "x"', "enter"],
  [
    "gemini",
    "keybindings.json",
    [
      { command: "-input.submit", keys: ["Enter"] },
      { command: "input.submit", key: "ctrl+j" },
    ],
    "ctrl+j",
  ],
  ["pi", "keybindings.json", { "tui.input.submit": "ctrl+s" }, "ctrl+s"],
  ["opencode", "tui.jsonc", { keybinds: { input_submit: "<leader>s,alt+return" } }, "alt+enter"],
])("%s with %s of %j sends a prompt with %s", (kind, name, content, keys) => {
  const folder = mkdtempSync(join(scratch, kind));
  writeWhole(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  expect(pickSubmitKeys(builtInProfile(kind).submitBindings(folder, folder))).toEqual(keys.split(" "));
});
