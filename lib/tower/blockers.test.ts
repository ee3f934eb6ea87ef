import { expect, test } from "bun:test";
import { blockersOf, withBlockers } from "./blockers.ts";

const workstreams = (...rows) =>
  rows.map(([name, state, path, more], id) => ({
    id,
    name,
    state,
    terms: { scope: [path], after: [], ...more },
  }));
const held = (all) =>
  all.map((each) =>
    each.state === "held"
      ? blockersOf(each, all)
          .map(({ on, why }) => `${why}:${on}`)
          .join()
      : "-",
  );

test("a dependency holds until it is accepted, and says when it never will be", () => {
  const after = (state) => held(workstreams(["a", state, "x"], ["b", "held", "y", { after: ["a"] }]))[1];
  expect(["held", "running", "accepted", "dropped"].map(after)).toEqual([
    "dependency:a",
    "dependency:a",
    "",
    "dependency_dropped:a",
  ]);
});

test("overlapping workstreams go one at a time, in order", () => {
  expect(held(workstreams(["a", "held", "src"], ["b", "held", "src/x"], ["c", "held", "docs"]))).toEqual([
    "",
    "scope_overlap:a",
    "",
  ]);
  expect(held(workstreams(["a", "held", "src"], ["b", "running", "src/x"]))).toEqual([
    "scope_overlap:b",
    "-",
  ]);
  expect(held(workstreams(["a", "dropped", "src"], ["b", "held", "src/x"]))).toEqual(["-", ""]);
});

test("a reader neither waits for a writer nor holds one", () => {
  const reader = { readOnly: true };
  expect(held(workstreams(["a", "running", "."], ["b", "held", ".", reader]))).toEqual(["-", ""]);
  expect(held(workstreams(["a", "running", ".", reader], ["b", "held", "."]))).toEqual(["-", ""]);
});

test("waiting on a held workstream waits on all that it is behind", () => {
  const all = workstreams(
    ["a", "running", "x"],
    ["b", "held", "x"],
    ["c", "held", "y", { after: ["b"] }],
    ["d", "running", "z"],
  );
  expect(withBlockers(["c"], all).map(({ name }) => name)).toEqual(["a", "b", "c"]);
});
