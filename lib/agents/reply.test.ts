import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { unspaced } from "../util/text.ts";
import { builtInProfile } from "./registry.ts";
import { lastReply } from "./reply.ts";
import { readScreen } from "./view.ts";

const captured = (name) => readFileSync(`${import.meta.dir}/../../fixtures/screens/${name}.ansi`, "utf8");

function replyOn(kind, capture, line) {
  const { screen } = builtInProfile(kind);
  return lastReply(readScreen(capture, screen), line);
}

const ANSWER =
  "I wrote the report. REPORT: /srv/demo/app/reports/round-0001-implement-the-authentication-middleware/developer-phase-two-post-push-verification-report-final.md";

test.each([
  ["claude", "claude-2.1.358/finished-report.120x40"],
  ["claude", "claude-2.1.358/finished-report.50x14"],
  ["codex", "codex-0.177.4/finished-report.120x40"],
  ["codex", "codex-0.177.4/finished-report.50x14"],
  ["gemini", "gemini-0.72.0/finished-report.120x40"],
  ["pi", "pi-0.73.1/finished-report.120x40"],
  ["pi", "pi-0.73.1/finished-report.50x14"],
])("the reply of %s is its words and nothing else: %s", (kind, name) => {
  const reply = replyOn(kind, captured(name), "DO:write the report");
  expect(unspaced(reply)).toBe(unspaced(ANSWER));
  expect(reply).toStartWith("I wrote the report.\n\nREPORT:");
});

test("only the last of several turns counts, without its tip", () => {
  expect(replyOn("claude", captured("via-herdr/claude-2.1.358/idle-after-turns.120x40"))).toBe("ACK TAG3");
  expect(replyOn("codex", captured("via-herdr/codex-0.177.4/idle-after-turns.120x40"))).toBe("ACK TAG3");
});

test("a turn with no reply does not borrow the one before it", () => {
  expect(replyOn("claude", captured("claude-2.1.358/limit-429-subscription.120x40"))).toBe("");
  expect(replyOn("claude", captured("claude-2.1.358/approval-declined.120x40"))).toBe("");
});

test("a reply whose start has scrolled away gives what is left", () => {
  expect(replyOn("gemini", captured("gemini-0.72.0/finished-report.50x14"))).toBe(
    "uthentication-middleware/developer-phase-two-pos\nt-push-verification-report-final.md",
  );
});

test("code keeps its indentation", () => {
  const rule = "─".repeat(40);
  const screen = [
    "❯ go",
    "",
    "● Looking.",
    "",
    "● Use:",
    "",
    "  if (a) {",
    "      b();",
    "  }",
    "",
    rule,
    "❯",
    rule,
  ];
  expect(replyOn("claude", screen.join("\n"))).toBe("Use:\n\nif (a) {\n    b();\n}");
});

test("a CLI without a profile gives what lies between our prompt and its box", () => {
  const screen = ["old", "> count the", "  files", "", "  Twelve:", "    a", "╭────╮", "│ >  │", "╰────╯"];
  expect(replyOn("kimi", screen.join("\n"), "count the files")).toBe("Twelve:\n  a");
});

test.each([
  ["grok", "grok-1.0.41/finished-report.120x40"],
  ["copilot", "copilot-1.0.102/finished-long.120x40"],
  ["opencode", "opencode-1.19.5/finished-long.120x40"],
])("the reply of %s has no clock, scroll bar or duration", (kind, name) => {
  const reply = replyOn(kind, captured(name), "DO:long TAG2");
  expect(reply).toMatch(/^(?:I wrote|First paragraph)[^█┃▣]+-final\.md$/);
  expect(reply).not.toMatch(/\d:\d\d/);
});

test("the clock that older Codex prints under its reply is no part of it", () => {
  for (const clock of ["  16:48", "  4:48 PM", "  done 4:48 PM"]) {
    const screen = `› Go\n\n• It is done.\n\n${clock}\n\n› Ask Codex to do anything\n\n  ? for shortcuts`;
    expect(replyOn("codex", screen, "Go")).toBe("It is done.");
  }
});
