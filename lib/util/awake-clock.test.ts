import { expect, test } from "bun:test";
import { awakeClock } from "./awake-clock.ts";

test("two hours of sleep cost one step", () => {
  const times = [0, 100, 7_200_100, 7_200_400];
  const clock = awakeClock(2500, () => times.shift());
  expect([clock(), clock(), clock()]).toEqual([100, 2600, 2900]);
});
