import { expect, test } from "bun:test";
import { seatRound } from "./planner.ts";

const worker = (name, headroom, rest = {}) => ({
  name,
  kind: "claude",
  account: name,
  headroom,
  busy: false,
  ...rest,
});

function seat(
  candidates,
  { roles = ["developer", "tester", "reviewer"], exclude = {}, costs = {}, held = {} } = {},
) {
  const timesHeld = (name, role) => held[`${name} ${role}`] ?? 0;
  const picks = seatRound({ roles, candidates, costs, timesHeld, exclude: new Map(Object.entries(exclude)) });
  return Object.fromEntries(picks.map(({ role, candidate }) => [role, candidate.name]));
}

test("the heaviest seat goes to the most headroom, whatever the order of the roles", () => {
  const seats = seat([worker("a", 50), worker("b", 90), worker("c", 70)], {
    roles: ["reviewer", "tester", "developer"],
  });
  expect(Object.entries(seats)).toEqual([
    ["developer", "b"],
    ["tester", "c"],
    ["reviewer", "a"],
  ]);
});

test("a busy or spent worker comes last, then one that would run out, then an unknown one", () => {
  const field = [
    worker("low", 13),
    worker("unknown", null),
    worker("short", 12),
    worker("busy", 99, { busy: true }),
    worker("spent", 0),
  ];
  const order = field.map((_, at) => seat(field.slice(at), { roles: ["developer"] }).developer);
  expect(order).toEqual(field.map(({ name }) => name));
});

test("a tie goes to a reviewer of another kind than the author, then to who has held the role least", () => {
  const field = [worker("author", 80), worker("b", 60), worker("c", 60, { kind: "codex" })];
  expect(seat(field, { roles: ["developer", "reviewer"] }).reviewer).toBe("c");
  expect(
    seat(field, { roles: ["reviewer"], exclude: { reviewer: ["author"] }, held: { "c reviewer": 5 } })
      .reviewer,
  ).toBe("c");
  expect(seat(field.slice(1), { roles: ["tester"], held: { "b tester": 1 } }).tester).toBe("c");
  expect(seat(field.slice(1), { roles: ["tester"] }).tester).toBe("b");
});

test("the tester does not take the only reviewer of another kind on a tie", () => {
  const field = [worker("author", 80), worker("a", 60, { kind: "codex" }), worker("b", 60)];
  expect(seat(field)).toEqual({ developer: "author", tester: "b", reviewer: "a" });
});

test("32 workers fill 8 roles, on one account or on many", () => {
  const roles = [..."stuvwxyz"];
  for (const accounts of [1, 4, 32]) {
    const field = Array.from({ length: 32 }, (_, at) =>
      worker(`w${at}`, 100 - at, { account: `${at % accounts}`, busy: at < 24 }),
    );
    expect(Object.values(seat(field, { roles })).sort()).toEqual(field.slice(24).map(({ name }) => name));
  }
});

function* seatings(roles, field, exclude) {
  const [role, ...rest] = roles;
  if (!role) return yield {};
  for (const { name } of field.filter(({ name }) => !exclude[role].includes(name))) {
    const others = field.filter((each) => each.name !== name);
    for (const seats of seatings(rest, others, exclude)) yield { [role]: name, ...seats };
  }
}

/** Lower is better, from left to right. */
function score(seats, field, costs) {
  const seated = Object.entries(seats).map(([role, name]) => ({
    ...field.find((each) => each.name === name),
    cost: costs[role],
  }));
  const charge = (account) =>
    seated.reduce((sum, each) => sum + (each.account === account ? each.cost : 0), 0);
  const left = seated.flatMap(({ headroom, account }) =>
    headroom === null ? [] : headroom - charge(account),
  );
  const unavailable = seated.filter(({ busy, headroom }) => busy || headroom === 0);
  return [
    unavailable.length,
    left.filter((pct) => pct <= 0).length,
    seated.length - left.length,
    1000 - Math.min(1000, ...left),
  ];
}

test("no seating scores better than the plan, and a plan is refused only when there is none", () => {
  let seed = 20270102;
  const below = (bound) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  const byScore = (a, b) => a.map((value, at) => value - b[at]).find(Boolean) ?? 0;
  const outcomes = { planned: 0, refused: 0 };
  for (let round = 0; round < 3000; round++) {
    const roles = ["developer", "tester", "reviewer", "release"].slice(0, 1 + below(4));
    const field = Array.from({ length: 1 + below(6) }, (_, at) =>
      worker(`w${at}`, [null, 0, below(30), 10 * below(11), below(101)][below(5)], {
        account: `${below(4)}`,
        kind: `${below(2)}`,
        busy: below(6) === 0,
      }),
    );
    const costs = Object.fromEntries(roles.map((role) => [role, below(20)]));
    const exclude = Object.fromEntries(
      roles.map((role) => [role, field.flatMap(({ name }) => (below(4) ? [] : name))]),
    );
    const all = [...seatings(roles, field, exclude)];
    outcomes[all.length > 0 ? "planned" : "refused"]++;
    if (all.length === 0) {
      expect(() => seat(field, { roles, exclude, costs })).toThrow(/fewer workers|The exclusions/);
      continue;
    }
    const seats = seat(field, { roles, exclude, costs });
    expect(all).toContainEqual(seats);
    expect(score(seats, field, costs)).toEqual(all.map((each) => score(each, field, costs)).sort(byScore)[0]);
  }
  expect(Math.min(outcomes.planned, outcomes.refused)).toBeGreaterThan(500);
}, 60_000);
