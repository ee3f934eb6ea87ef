import { expect, test } from "bun:test";
import { builtInProfile } from "../../agents/registry.ts";
import { adoptedCommand } from "./adopted-command.ts";

const ID = "0b0e6f0a-52f1-4c55-9d3e-7a1c2b3d4e5f";
const of = (kind, line) => adoptedCommand(line.split(" "), builtInProfile(kind))?.join(" ");

test.each([
  ["claude", "/usr/bin/claude", "claude"],
  ["claude", `claude --resume ${ID} --model opus --verbose`, "claude --model opus --verbose"],
  ["claude", "claude -c --permission-mode=plan", "claude --permission-mode=plan"],
  ["codex", `node /lib/codex.js resume ${ID} -s read-only -c a.b=1`, "codex -s read-only -c a.b=1"],
])("%s: %s is started again with its flags", (kind, line, again) => {
  expect(of(kind, line)).toBe(again);
});

test.each([
  ["claude", "claude --dangerously-skip-permissions deploy"],
  ["claude", "claude -c deploy"],
  ["claude", "claude --disallowedTools Bash Edit --dangerously-skip-permissions"],
  ["codex", `codex -c token=ghp_${"a1B2".repeat(9)}`],
  ["codex", "my-wrapper --yolo"],
])("%s: %s is not kept, in whole or in part", (kind, line) => {
  expect(of(kind, line)).toBeUndefined();
});
