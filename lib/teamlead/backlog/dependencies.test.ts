import { expect, test } from "bun:test";
import { chainLengths, dependenciesIn, refuseCycle } from "./dependencies.ts";

const named = (text) => dependenciesIn(text).map(({ issue, repo, file }) => file ?? `${repo ?? ""}#${issue}`);

test.each([
  ["Depends on: #12, other.md", ["#12", "other.md"]],
  ["Title\r\n\r\n- **depends on:** `a b.md` and #3.\r\n", ["a b.md", "#3"]],
  ["**Depends on**: #1 #2; acme/app#4 (the parser)", ["#1", "#2", "acme/app#4"]],
  ["Depends on: [the schema](https://github.com/acme/app/issues/7)", ["acme/app#7"]],
  ["## Depends on:\n\n- [ ] #1\n- ../b.md\n\n- #9 is related", ["#1", "../b.md"]],
  ["Depends on: #1\nDepends on: #1, #2", ["#1", "#2"]],
  ["Depends on: none", []],
  ["Depends on:\n\nSome prose", []],
  ["> Depends on: #1\n```\nDepends on: #2\n```\n<!-- \nDepends on: #3\n-->\nIt depends on: luck", []],
])("%j depends on %j", (text, expected) => {
  expect(named(text)).toEqual(expected);
});

const graph = (edges) => new Map(Object.entries(edges));

test("a cycle is named in full, and a diamond is none", () => {
  expect(() => refuseCycle(graph({ x: ["a"], a: ["b"], b: ["c"], c: ["a"] }), String)).toThrow(
    ": a -> b -> c -> a.",
  );
  expect(() => refuseCycle(graph({ a: ["a"] }), String)).toThrow("a -> a");
  expect(() => refuseCycle(graph({ d: ["b", "c"], b: ["a"], c: ["a"] }), String)).not.toThrow();
});

test("a task's chain is the longest line of tasks behind it", () => {
  const lengthOf = chainLengths(graph({ d: ["c", "a"], c: ["b"], b: ["a"], e: [] }));
  expect([..."abcde"].map(lengthOf)).toEqual([3, 2, 1, 0, 0]);
});
