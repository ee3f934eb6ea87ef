import * as v from "valibot";
import type { Option } from "./options.ts";

const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

function unquoted(word: string): string {
  return word.replace(
    QUOTED,
    (_, single, double, escaped) => single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped,
  );
}

/** A flag whose value is split into words as a shell splits it. Nothing is expanded. */
export function words(help: string): Option<string[]> {
  const schema = v.pipe(
    v.string(),
    v.check((line) => line.replace(WORD, "").trim() === "", "a quote is not closed"),
    v.transform((line) => (line.match(WORD) ?? []).map(unquoted)),
  );
  return { help, value: "WORDS", schema };
}
