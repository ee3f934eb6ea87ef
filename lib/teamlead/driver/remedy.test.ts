import { expect, test } from "bun:test";
import { remedyFor } from "./remedy.ts";

const NOW = 1_000_000;
const SPENT = { limit: { banner: "You've hit your limit" } };
const UNTRIED = { state: "held", retries: 0, timeouts: 0, working_since: null, resets_at: null };

test.each([
  // The seat's state, what else is seen, what is stored, and the remedy in a run and outside one.
  ["working", {}, { working_since: NOW - 5000 }, undefined, undefined],
  ["working", {}, { working_since: NOW - 5001 }, "time_out", "time_out"],
  ["working", {}, { working_since: 0, timeouts: 1 }, "give_up", "give_up"],
  ["working", SPENT, { resets_at: NOW - 1000 }, "hand_on", undefined],
  ["working", SPENT, { resets_at: NOW - 61_000 }, "resume", "resume"],
  ["stalled", {}, {}, "retry", undefined],
  ["stalled", {}, { state: "done" }, undefined, undefined],
  ["gone", {}, {}, "recover", undefined],
  ["gone", {}, { retries: 1 }, "give_up", undefined],
  ["failed", { failure: { remedy: "sign_in" } }, {}, undefined, undefined],
  ["blocked", {}, { working_since: 0 }, undefined, undefined],
])("a seat that is %s, with %j and %j, gets %s", (state, seen, stored, ...expected) => {
  const view = { state, ...seen, seat: { ...UNTRIED, ...stored } };
  const remedies = [true, false].map((isAutomatic) =>
    remedyFor(view, { isAutomatic, seatTimeoutMs: 5000, now: NOW }),
  );
  expect(remedies).toEqual(expected);
});
