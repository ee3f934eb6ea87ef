import { expect, test } from "bun:test";
import { costText } from "./cost.ts";

test.each([
  [[null, null, null, 2, 0, 0], "tokens unknown"],
  [[900, 99, null, 1, 1, 0], "999 tokens"],
  [[99_000, 960, 0, 2, 1, 1], "100k+ tokens"],
  [[999_000, 600, 3.104, 2, 2, 2], "1.0M tokens, $3.10"],
  [[1_200_000, 40_000, 0.5, 3, 3, 1], "1.2M tokens, $0.50+"],
])("%j reads %s", ([input_tokens, output_tokens, cost_usd, briefs, counted, priced], text) => {
  expect(costText({ input_tokens, output_tokens, cost_usd, briefs, counted, priced })).toBe(text);
});
