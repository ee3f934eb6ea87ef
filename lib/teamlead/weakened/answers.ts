import type { Report } from "../../briefs/report.ts";
import { oneLine } from "../../util/text.ts";
import type { Weakening } from "./list.ts";

/** A longer list is given by folder. */
const MOST_ITEMS = 40;

/** File names are a worker's text, and must not break out of the list or its code spans. */
export const shownPath = (path: string): string => oneLine(path).replaceAll("`", "'");

function byFolder(items: Weakening[], depth: number): Weakening[] {
  const folderOf = ({ path }: Weakening): string => {
    const parts = path.split("/");
    return parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : path;
  };
  return [...Map.groupBy(items, folderOf)].flatMap(([path, group]) => {
    const kinds = new Set(
      group.flatMap(({ what }) => what.split(", ").map((each) => each.replace(/^\d+ (\w+?)s? /, "$1s "))),
    );
    return group.length === 1
      ? group
      : { path, what: `${group.length} files (${[...kinds].slice(0, 4).join(", ")})` };
  });
}

/** One line for each file, or for each folder when there are very many. */
export function linesFor(items: Weakening[]): string[] {
  const fitting = [items, ...[4, 3, 2].map((depth) => byFolder(items, depth))].find(
    ({ length }) => length <= MOST_ITEMS,
  );
  return (fitting ?? byFolder(items, 1)).map(
    ({ path, what }) => `\`${shownPath(path)}\`: ${shownPath(what)}`,
  );
}

export function listFor(items: Weakening[]): string {
  return linesFor(items)
    .map((line) => `- ${line}`)
    .join("\n");
}

/** Reads `listFor`'s text back from a judge's brief. */
export function listedIn(brief: string): Weakening[] {
  const [, section = ""] = /.*\n## Tests that may be weakened\n(.*?)\n## /s.exec(brief) ?? [];
  return [...section.matchAll(/^- `([^`]+)`: (.*)$/gm)].map(([, path = "", what = ""]) => ({ path, what }));
}

/** The items that a judge's report neither answers under "Weakened tests" nor names in a blocking finding. */
export function unanswered(items: Weakening[], { answers, findings }: Report): Weakening[] {
  const said = [...answers, ...findings.flatMap(({ label, text }) => (label === "blocking" ? text : []))];
  const names = said.map((text) => new Set([...text.split("`"), ...text.split(/[\s`*:,;()"]+|\.(?:\s|$)/)]));
  return items.filter(({ path }) => {
    const shown = shownPath(path);
    const folders = [...shown.matchAll(/\//g)].map(({ index }) => shown.slice(0, index + 1));
    // The path alone is no answer: it needs a reason beside it.
    return ![shown, ...folders].some((name) =>
      said.some((text, at) => names[at]?.has(name) && /\p{L}/u.test(text.replace(name, ""))),
    );
  });
}
