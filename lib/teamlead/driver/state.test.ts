import { expect, test } from "bun:test";
import { dueSeats, exitOf, stateOf } from "./state.ts";

const seat = (role, mode, worker_id, state, labels = []) => ({
  seat: { role, mode, worker_id },
  state,
  inFlight: state === "working",
  report: state === "reported" ? { findings: labels.map((label) => ({ label })), unmet: [] } : undefined,
});
const snapshot = (kind, seats, more = {}) => ({
  task: { state: "open", max_fixes: 5 },
  stage: { kind },
  fixes: 0,
  seats,
  ...more,
});
const due = (...given) => dueSeats(snapshot(...given)).map(({ seat: { role, mode } }) => `${role} ${mode}`);

test("the developer waits for both the design note and the test plan", () => {
  const seats = (plan) => [
    seat("reviewer", "A", 1, "reported"),
    seat("tester", "A", 2, plan),
    seat("developer", "implement", 3, "waiting"),
  ];
  expect(due("build", seats("waiting"))).toEqual(["tester A"]);
  expect(due("build", seats("question"))).toEqual([]);
  expect(due("build", seats("reported"))).toEqual(["developer implement"]);
});

test("two judges are briefed together, and one judge in turn", () => {
  const seats = (tester) => [seat("reviewer", "B", 1, "waiting"), seat("tester", "C", tester, "waiting")];
  expect(due("verify", seats(2))).toEqual(["reviewer B", "tester C"]);
  expect(due("verify", seats(1))).toEqual(["reviewer B"]);
});

const review = (...labels) => seat("reviewer", "B", 1, "reported", labels);
const tester = (state) => seat("tester", "C", 2, state);

test.each([
  ["verified", 0, snapshot("verify", [review("advisory"), tester("reported")])],
  ["findings", 0, snapshot("verify", [review("blocking"), tester("reported")], { fixes: 4 })],
  ["fix_limit", 3, snapshot("verify", [review("blocking"), tester("reported")], { fixes: 5 })],
  ["working", 4, snapshot("verify", [review("blocking"), tester("working")])],
  ["blocked", 3, snapshot("verify", [seat("reviewer", "B", 1, "stalled"), tester("blocked")])],
  ["fix_limit", 3, snapshot("release", [], { fixes: 5, release: { state: "repair" } })],
  ["working", 4, snapshot("release", [], { release: { state: "pending" } })],
  ["merged", 0, snapshot("fix", [seat("developer", "fix", 1, "gone")], { release: { state: "merged" } })],
])("a position is %s, with exit %d", (state, exit, given) => {
  expect([stateOf(given), exitOf(stateOf(given))]).toEqual([state, exit]);
});
