import { expect, test } from "bun:test";
import { builtInProfile } from "../../agents/registry.ts";
import { planCommand } from "./posture.ts";

const plan = (kind, preferences, trusted) =>
  planCommand(builtInProfile(kind), preferences, { trusted, writable: [] });

test.each(["claude", "codex", "gemini", "grok"])(
  "%s gets its permission flags only where entrusted",
  (kind) => {
    const { flags } = builtInProfile(kind).launch.entrusted;
    const [cautious, entrusted] = [false, true].map((trusted) => plan(kind, {}, trusted));
    expect(entrusted.words.join(" ")).toContain(flags.join(" "));
    expect(cautious.words.filter((word) => word !== "-c" && flags.includes(word))).toEqual([]);
    expect([cautious.posture.entrusted, entrusted.posture.entrusted]).toEqual([false, true]);
  },
);

test("the user's own permission flags win over an entrusted repository", () => {
  const { words, posture } = plan("codex", { args: ["--sandbox", "read-only"] }, true);
  expect(words).not.toContain("workspace-write");
  expect(posture.entrusted).toBe(false);
});

test("a model or an effort that cannot be passed as asked is refused", () => {
  expect(() => plan("claude", { model: "--dangerously-skip-permissions" })).toThrow("is no model");
  expect(() => plan("claude", { model: "a", args: ["--model=b"] })).toThrow("also among");
  expect(() => plan("cursor", { effort: "high" })).toThrow("No effort flag");
});
