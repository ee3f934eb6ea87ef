import { expect, test } from "bun:test";
import { NAMES, pathOf } from "./executables.ts";

// One dynamic use of `process` or `Bun` keeps the whole runtime in. `bun build --explain=trim` finds the line.
test("every binary's runtime is trimmed", () => {
  const size = (name) => Bun.file(pathOf(name)).size;
  const smallest = Math.min(...NAMES.map(size));
  expect(NAMES.filter((name) => size(name) > 1.4 * smallest)).toEqual([]);
});
