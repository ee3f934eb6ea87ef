import { expect, test } from "bun:test";
import { chooseSplit, nextTabLabel } from "./tiling.ts";

/** One tab whose panes have these sizes, and are all ours unless `ours` says which. */
function split(sizes, wanted = {}, ours = sizes.map((_, at) => at)) {
  const panes = sizes.map(([width, height], at) => ({ pane_id: `p${at}`, rect: { width, height } }));
  const tiles = ours.map((at) => ({ pane_id: `p${at}`, tab_id: "t" }));
  const chosen = chooseSplit([{ tab_id: "t", panes }], tiles, wanted);
  return chosen && `${chosen.pane_id} ${chosen.direction}`;
}

const times = (count, size) => Array.from({ length: count }, () => size);

test("the largest pane of ours is halved, by its shape", () => {
  expect(split([[200, 50]])).toBe("p0 right");
  expect(split([[90, 50]])).toBe("p0 down");
  const uneven = [...times(1, [100, 25]), ...times(1, [100, 50])];
  expect(split(uneven)).toBe("p1 down");
  expect(split(uneven, {}, [0])).toBe("p0 right");
});

test("no pane ends up under 40x12 or a profile's own least width, and no tab has five", () => {
  expect(split([[80, 12]])).toBe("p0 right");
  expect(split([[79, 23]])).toBeUndefined();
  expect(split([[79, 24]], { direction: "right" })).toBeUndefined();
  expect(split([[99, 12]], { minColumns: 50 })).toBeUndefined();
  expect(split(times(4, [200, 50]))).toBeUndefined();
});

test("a new tab never repeats the label of one that is still open", () => {
  const inUse = [[], ["herd"], ["herd", "herd-3"], ["herd-2"]];
  expect(inUse.map((labels) => nextTabLabel("herd", labels))).toEqual(["herd", "herd-2", "herd-4", "herd-3"]);
});
