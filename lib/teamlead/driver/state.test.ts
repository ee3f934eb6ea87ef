import { expect, test } from "bun:test";
import { dueVacancies, exitOf, stateOf } from "./state.ts";

const seat = (role, mode, worker_id, state, labels = []) => ({
  seat: { role, mode, worker_id, state: state === "vacant" ? "vacant" : "held" },
  attempt: state === "vacant" ? undefined : {},
  state,
  inFlight: state === "working",
  report: state === "reported" ? { findings: labels.map((label) => ({ label })), unmet: [] } : undefined,
});
const snapshot = (kind, seats, more = {}) => ({
  task: { state: "open", max_fixes: 5, free_fixes: 0 },
  stage: { kind },
  fixes: 0,
  awaits: [],
  amendments: [],
  seats,
  ...more,
});
const due = (...given) =>
  dueVacancies(snapshot(...given)).map(({ seat: { role, mode } }) => `${role} ${mode}`);

test("the developer waits for both the design note and the test plan", () => {
  const seats = (plan) => [
    seat("reviewer", "A", 1, "reported"),
    seat("tester", "A", 2, plan),
    seat("developer", "implement", null, "vacant"),
  ];
  expect(due("build", seats("vacant"))).toEqual(["tester A"]);
  expect(due("build", seats("question"))).toEqual([]);
  expect(due("build", seats("reported"))).toEqual(["developer implement"]);
});

test("no judge is seated for a commit that an amendment has outdated", () => {
  const seats = [seat("reviewer", "B", null, "vacant"), seat("tester", "C", null, "vacant")];
  expect(due("verify", seats)).toEqual(["reviewer B", "tester C"]);
  expect(due("verify", seats, { amendments: ["Also 1900"] })).toEqual([]);
});

const review = (...labels) => seat("reviewer", "B", 1, "reported", labels);
const tester = (state) => seat("tester", "C", 2, state);

const amended = { amendments: ["Also 1900"] };

test.each([
  ["working", 4, snapshot("verify", [review(), tester("working")], amended)],
  ["amended", 4, snapshot("verify", [review(), tester("question")], amended)],
  ["amended", 4, snapshot("release", [], { ...amended, fixes: 5, release: { state: "pr_open" } })],
  ["working", 4, snapshot("fix", [seat("developer", "fix", null, "vacant")], amended)],
  ["queued", 4, snapshot("build", [], { stage: { opened_at: null }, awaits: [{ state: "open" }] })],
  [
    "dependency_unmet",
    3,
    snapshot("build", [], { stage: { opened_at: null }, awaits: [{ state: "abandoned" }] }),
  ],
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
