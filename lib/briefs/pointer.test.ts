import { expect, test } from "bun:test";
import { checkedText, isSafeLine, pointerTo } from "./pointer.ts";

test.each([
  "/clear",
  "!rm -rf .",
  "# remember this",
  "exit",
  "see @README.md",
  "ends in \\",
  "two\nlines",
  "1. Yes",
  "1",
  "Do you want to proceed?",
  "漢".repeat(121),
])("%j is not typed as it is", (text) => {
  expect(isSafeLine(text)).toBe(false);
});

test.each(["Fix the bug in a/b.ts, then mail me@example.com", "Ünïcödé 漢字 is fine"])("%j is", (text) => {
  expect(isSafeLine(text)).toBe(true);
});

test("control bytes go, indentation stays, and an empty text is refused", () => {
  expect(checkedText("\ufeff\r\n  a\x1b[201~\x07b\r\nc \n")).toBe("  ab\nc");
  expect(() => checkedText(" \x1b[0m\n")).toThrow("empty");
});

test("a path cannot break out of its pointer's line", () => {
  expect(() => pointerTo("/a\n/clear", "You have a task.")).toThrow("control character");
});
