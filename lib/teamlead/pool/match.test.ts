import { expect, test } from "bun:test";
import { seeded } from "../../../fixtures/crash/random.ts";
import { byUrgency, match } from "./match.ts";

const team = (...states) =>
  states.map((state, at) => ({
    id: at + 1,
    kind: at === 2 ? "codex" : "claude",
    isBusy: state === "busy" || state === "stuck",
    obstacle: ["stuck", "spent", "lost"].includes(state) ? state : undefined,
  }));
const vacancy = (workers, role, more = {}) => ({
  ...{ role, stage: 1, workers, kinds: {}, insists: false, mayFold: true },
  ...more,
  authors: new Set(more.authors),
});
const judges = (workers, more) =>
  ["reviewer", "tester"].map((role) => vacancy(workers, role, { authors: [1], ...more }));

/** The first picks that give each opening a worker of its own. */
function choose([first, ...rest], taken = []) {
  if (!first) return taken;
  const ids = first.candidates.map(({ id }) => id).filter((id) => !taken.includes(id));
  return ids.map((id) => choose(rest, [...taken, id])).find(Boolean);
}

function outcome(...vacancies) {
  const { seated, lacks } = match(vacancies, choose);
  return vacancies.map((each) => seated.get(each) ?? lacks.get(each));
}

test("judges are seated one by one, and one takes both seats only where no other can serve", () => {
  expect(outcome(...judges(team("free", "free", "free")))).toEqual([2, 3]);
  expect(outcome(...judges(team("free", "busy", "free")))).toEqual([3, "busy"]);
  const tester = (...states) => outcome(vacancy(team(...states), "tester", { authors: [1], partner: 3 }));
  expect(tester("free", "busy", "free")).toEqual(["busy"]);
  for (const other of ["spent", "stuck", "lost"]) expect(tester("free", other, "free")).toEqual([3]);
  expect(outcome(...judges(team("free", "free"), { mayFold: false }))).toEqual([
    "second_judge",
    "second_judge",
  ]);
  expect(outcome(...judges(team("free", "spent", "lost")))).toEqual(["spent", "spent"]);
});

test("the only worker of a kind is kept for the seat that needs that kind", () => {
  const kinds = { tester: ["codex"] };
  expect(outcome(...judges(team("free", "busy", "free"), { kinds }))).toEqual(["busy", 3]);
  expect(outcome(vacancy(team("busy", "busy", "free"), "developer", { kinds }))).toEqual(["busy"]);
});

test("a fix waits for its author, and is never handed to the last worker that is none", () => {
  const fix = (workers, more) =>
    vacancy(workers, "developer", { authors: [1], prefers: 1, stage: 2, ...more });
  expect(outcome(fix(team("busy", "free", "free")))).toEqual(["busy"]);
  expect(outcome(fix(team("spent", "free", "free")))).toEqual([2]);
  expect(outcome(fix(team("spent", "free", "free"), { insists: true }))).toEqual([1]);
  expect(outcome(fix(team("spent", "spent", "free"), { authors: [1, 2] }))).toEqual(["spent"]);
  const workers = team("free", "free", "busy");
  expect(outcome(vacancy(workers, "reviewer", { authors: [3] }), fix(workers))).toEqual([2, 1]);
});

test("work that is nearly done goes first, then the longest chain, then the oldest", () => {
  const order = [
    { stage: "verify", begun: 1, chain: 0, task: 9 },
    { stage: "verify", begun: 0, chain: 5, task: 8 },
    { stage: "fix", begun: 0, chain: 0, task: 7 },
    { stage: "build", begun: 0, chain: 2, task: 6 },
    { stage: "build", begun: 0, chain: 0, task: 1 },
    { stage: "build", begun: 0, chain: 0, task: 2 },
  ];
  expect(order.toReversed().sort(byUrgency)).toEqual(order);
});

test("in any pool, nobody gets two seats, a seat while busy, or their own work to judge", () => {
  const { pick, fraction } = seeded(18);
  let seats = 0;
  for (let round = 0; round < 500; round++) {
    const workers = team(
      ...Array.from({ length: pick([2, 3, 5]) }, () =>
        pick(["free", "free", "busy", "spent", "stuck", "lost"]),
      ),
    );
    const vacancies = [1, 2, 3].flatMap((stage) => {
      const more = {
        stage,
        authors: [pick(workers).id],
        kinds: pick([{}, { reviewer: ["codex"] }, { tester: ["claude"] }]),
      };
      return fraction() < 0.5 ? judges(workers, more) : vacancy(workers, "developer", more);
    });
    const { seated } = match(vacancies, choose);
    seats += seated.size;
    expect(new Set(seated.values()).size).toBe(seated.size);
    for (const [{ role, authors, kinds }, id] of seated) {
      const { isBusy, obstacle, kind } = workers[id - 1];
      expect([isBusy, obstacle, role !== "developer" && authors.has(id)]).toEqual([false, undefined, false]);
      expect(kinds[role] ?? [kind]).toContain(kind);
    }
  }
  expect(seats).toBeGreaterThan(300);
});
