import { expect, test } from "bun:test";
import * as v from "valibot";
import { shellLine } from "../util/shell.ts";
import { words } from "./options.ts";

const split = (line) => v.parse(words("").schema, line);

test("words are split as a shell splits them, and nothing is expanded", () => {
  expect(split(String.raw` -c "a \"b\" \n" x\ y'z' $HOME '' `)).toEqual([
    "-c",
    String.raw`a "b" \n`,
    "x yz",
    "$HOME",
    "",
  ]);
  const odd = ["it's", '"', "a\\", "$(x)", "a\nb"];
  expect(split(shellLine(...odd))).toEqual(odd);
  expect(() => split("a 'b")).toThrow("not closed");
});
