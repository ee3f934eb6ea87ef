import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { continuesByItself } from "./continuation.ts";
import { claude } from "./profiles/claude.ts";
import { toLines } from "./rows.ts";
import { readScreen } from "./view.ts";

const capture = `${import.meta.dir}/../../fixtures/screens/claude-2.1.358/limit-429-subscription.120x40.ansi`;
const waiting = toLines(readFileSync(capture, "utf8"));
const footerless = waiting.filter((line) => !/⚠|esc to cancel/.test(line));
const continues = (lines) => continuesByItself(readScreen(lines.join("\n"), claude.screen));
const followedBy = (row) => footerless.flatMap((line) => (line.startsWith("∷") ? [line, row] : line));

test("Claude Code will continue until a notice says otherwise, even with its footer out of sight", () => {
  expect([waiting, footerless].map(continues)).toEqual([true, true]);
  expect(continues(followedBy("∷ Automatic continue cancelled · /rate-limit-options to wait again"))).toBe(
    false,
  );
  expect(continues(followedBy("● It is set to continue automatically."))).toBe(false);
});
