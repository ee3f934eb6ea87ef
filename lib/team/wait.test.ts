import { expect, test } from "bun:test";
import { verdictOf } from "./wait.ts";

const STATES = {
  working: {},
  unread: { ready: true },
  read: { ready: true, read: true },
  stalled: { outcome: "stalled" },
  failed: { lifecycle: "failed" },
  ended: { lifecycle: "ended" },
  posthumous: { lifecycle: "orphaned", ready: true },
};

function rowIn(name) {
  const { lifecycle = "running", ...facts } = STATES[name];
  return { member: { name, lifecycle }, ready: false, read: false, ...facts };
}

test.each([
  ["any-report", ["read", "working"], undefined],
  ["any-report", ["failed", "working"], undefined],
  ["any-report", ["read", "stalled"], "dead_worker"],
  ["any-report", ["failed", "unread"], "reached"],
  ["all-reports", ["read", "ended"], "reached"],
  ["all-reports", ["read", "posthumous"], "reached"],
  ["all-reports", ["working", "failed"], "dead_worker"],
  ["all-reports", [], undefined],
  ["report:working", ["working", "failed"], undefined],
  ["report:ended", ["working", "ended"], "dead_worker"],
  ["blocked", ["failed", "ended"], "dead_worker"],
  ["attention", ["failed", "stalled"], undefined],
  ["all-terminal", ["failed", "posthumous", "ended"], "reached"],
  ["all-terminal", ["failed", "read"], undefined],
  ["all-terminal", [], undefined],
])("%s with workers %j is %s", (until, states, verdict) => {
  expect(verdictOf(until, states.map(rowIn), true)?.verdict).toBe(verdict);
});
