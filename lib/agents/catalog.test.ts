import { expect, test } from "bun:test";
import { PROFILES } from "./registry.ts";

const CATALOGS = Object.fromEntries(
  PROFILES.flatMap(({ kind, catalog }) => (catalog ? [[kind, catalog]] : [])),
);

const ids = (kind, output) =>
  CATALOGS[kind].parse(output).map((model) => model.id + (model.default ? "*" : ""));

test("each listing gives its ids and its default", () => {
  const codex = JSON.stringify({
    models: [
      { slug: "a", visibility: "list" },
      { slug: "b", visibility: "hide" },
    ],
  });
  expect(CATALOGS.codex.parse(codex).map(({ id, hidden }) => [id, hidden])).toEqual([
    ["a", undefined],
    ["b", true],
  ]);
  expect(ids("grok", "Default model: grok-4\n\nAvailable models:\n  * grok-4\n  - grok-3\n")).toEqual([
    "grok-4*",
    "grok-3",
  ]);
  expect(
    ids("cursor", "Available models\n\nauto - Auto\ngpt-5 - GPT-5 (default)\n\nTip: use --model\n"),
  ).toEqual(["auto", "gpt-5*"]);
  expect(ids("pi", "provider  model   context\nmock      mock-1  128K\n")).toEqual(["mock/mock-1"]);
  expect(ids("gemini", "- gemini-2.5-pro\n- gemini-2.5-flash.\n")).toEqual([
    "gemini-2.5-pro",
    "gemini-2.5-flash",
  ]);
  expect(ids("opencode", "openai/gpt-5\nzen/big\n")).toEqual(["openai/gpt-5", "zen/big"]);
});

test("a login hint is no model", () => {
  for (const kind of Object.keys(CATALOGS)) {
    expect(ids(kind, "No models available.  Use /login, or see docs/providers.md\n- then try again")).toEqual(
      [],
    );
  }
});
