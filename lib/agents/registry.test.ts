import { expect, test } from "bun:test";
import live from "../../fixtures/live/package.json";
import { PROFILES } from "./registry.ts";

test("each checked profile names the version that the live tests install", () => {
  const named = PROFILES.filter(({ checked }) => checked).map(({ testedVersion }) => testedVersion);
  expect(named.sort()).toEqual(Object.values(live.dependencies).sort());
});
