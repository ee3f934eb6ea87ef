import { expect, test } from "bun:test";
import { lacks } from "./gate.ts";

const checked = (fields = {}, changed = []) => ({
  check: { passed: 1, at: 10, note: "n", ...fields },
  changed,
});
const closed = [
  { name: "a", state: "accepted", closed_at: 5 },
  { name: "b", state: "dropped", closed_at: 20 },
];
const codes = (...args) => lacks(...args).map(({ code }) => code);

test("the gate opens on closed workstreams and two fresh passes", () => {
  expect(codes(closed, checked(), checked())).toEqual([]);
});

test("every lack is named at once", () => {
  const open = [
    { name: "a", state: "held" },
    { name: "b", state: "running" },
  ];
  expect(codes(open, undefined, undefined)).toEqual([
    "workstream_open",
    "workstream_open",
    "verification_missing",
    "review_missing",
  ]);
});

test("a check counts only if it passed, and for what is there now", () => {
  expect(codes(closed, checked({ passed: 0 }), checked({ at: 4 }))).toEqual([
    "verification_failed",
    "review_stale",
  ]);
  expect(codes(closed, checked({}, ["x.ts"]), checked({ passed: 0 }))).toEqual([
    "verification_stale",
    "review_failed",
  ]);
});
