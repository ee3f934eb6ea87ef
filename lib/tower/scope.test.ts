import { expect, test } from "bun:test";
import { covers, overlaps, scopeEntry } from "./scope.ts";

test.each([
  ["src", "src/a.ts", true],
  ["src/api", "src/api-v2", false],
  [".", "docs", true],
  ["src/*.ts", "src/a.ts", true],
  ["src/*.ts", "src/*.css", false],
  ["src/**", "docs/**", false],
  ["**/*.md", "src", true],
  ["{src,lib}/a", "lib", true],
  ["{src/a,lib/b}", "lib", true],
  ["app/[id]", "app/[id]/page.tsx", true],
])("%s and %s overlap: %p", (a, b, expected) => {
  expect([overlaps([a], [b]), overlaps([b], [a])]).toEqual([expected, expected]);
});

test("scopes that both cover some file always overlap", () => {
  const names = ["a", "ab", "b", "*", "a*", "*b", "**", "{a,b}", "?"];
  const entries = [...names, ...names.flatMap((first) => names.map((second) => `${first}/${second}`))];
  const files = ["a", "ab", "b", "a/a", "a/b", "ab/b", "b/ab", "a/b/ab"];
  for (const a of entries) {
    for (const b of entries) {
      if (files.some((file) => covers([a], file) && covers([b], file)))
        expect([a, b, overlaps([a], [b])]).toEqual([a, b, true]);
    }
  }
});

test("a scope covers what is in its folders and fits its globs", () => {
  const scope = ["src/api", "docs/*.md"];
  const files = ["src/api/a.ts", "src/api.ts", "docs/a.md", "docs/deep/a.md"];
  expect(files.filter((file) => covers(scope, file))).toEqual(["src/api/a.ts", "docs/a.md"]);
  expect(covers([], "a")).toBe(false);
  expect(covers(["."], ".github/a")).toBe(true);
});

test("an entry has one spelling, and stays inside the run", () => {
  expect(["./api/", "/r/src/api", "../src/api"].map((typed) => scopeEntry("/r", "/r/src", typed))).toEqual(
    Array(3).fill("src/api"),
  );
  expect(scopeEntry("/r", "/r", ".")).toBe(".");
  expect(() => scopeEntry("/r", "/r", "../x")).toThrow("outside");
});
