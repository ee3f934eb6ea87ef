import { expect, test } from "bun:test";
import { atMost } from "./at-most.ts";

test("jobs start in order, two at a time, and one that fails frees its place", async () => {
  const inTurn = atMost(2);
  const starts = [];
  let running = 0;
  const job = (at) => async () => {
    starts.push([at, ++running]);
    await Bun.sleep(1);
    running -= 1;
    if (at < 2) throw new Error("failed");
  };
  await Promise.allSettled([0, 1, 2, 3, 4].map((at) => inTurn(job(at))));
  expect(starts.map(([at]) => at)).toEqual([0, 1, 2, 3, 4]);
  expect(Math.max(...starts.map(([, together]) => together))).toBe(2);
});
