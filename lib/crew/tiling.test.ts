import { expect, test } from "bun:test";
import { chooseSplit, nextTabLabel } from "./tiling.ts";

/** One tab of panes `p0`, `p1`, ... with these sizes, of which the first `ours` are workers'. */
function splitOf(sizes, wanted = {}, ours = sizes.length) {
  const panes = sizes.map(([width, height], at) => ({ pane_id: `p${at}`, rect: { width, height } }));
  const tiles = panes.slice(0, ours).map(({ pane_id }) => ({ pane_id, tab_id: "t" }));
  const split = chooseSplit([{ tab_id: "t", panes }], tiles, wanted);
  return split && `${split.pane_id} ${split.direction}`;
}

test("no half is smaller than 40 by 12", () => {
  expect(splitOf([[80, 12]], { direction: "right" })).toBe("p0 right");
  expect(splitOf([[79, 50]], { direction: "right" })).toBeUndefined();
  expect(splitOf([[40, 24]], { direction: "down" })).toBe("p0 down");
  expect(splitOf([[200, 23]], { direction: "down" })).toBeUndefined();
});

test("a profile can ask for more columns", () => {
  expect(splitOf([[95, 12]], { minColumns: 48 })).toBeUndefined();
  expect(splitOf([[96, 12]], { minColumns: 48 })).toBe("p0 right");
});

test("without a direction, a wide pane goes right and a tall one down", () => {
  expect(splitOf([[200, 50]])).toBe("p0 right");
  expect(splitOf([[100, 60]])).toBe("p0 down");
});

test("a person's pane counts towards the four, and is never the one that is split", () => {
  const [small, large] = [
    [100, 25],
    [200, 50],
  ];
  expect(splitOf([small, large], {}, 1)).toBe("p0 right");
  expect(splitOf([small, large])).toBe("p1 right");
  expect(splitOf([large, large, large, large], {}, 1)).toBeUndefined();
});

test("a new tab never takes the label of one that is open", () => {
  const labels = [[], ["herd"], ["herd-2"], ["herd", "herd-3"]].map((open) => nextTabLabel("herd", open));
  expect(labels).toEqual(["herd", "herd-2", "herd-3", "herd-4"]);
});
