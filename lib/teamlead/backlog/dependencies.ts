import { Fault } from "../../util/fault.ts";

// The `Depends on:` lines of a task, and the graph that they make. All of it is pure.

/** An issue by its number, or by its URL or `owner/name#12`; or a task file. */
export type Dependency = { issue: number; repo?: string } | { file: string };

const LINE = /^[ \t]*(?:[-*+][ \t]+|#+[ \t]+)?[*_]*depends[ \t]+on[*_]*[ \t]*:[*_]*[ \t]*(.*)$/i;
const LIST_ITEM = /^[ \t]*(?:[-*+]|\d+\.)[ \t]+(?:\[[ x]\][ \t]+)?(.+)$/i;
const FENCED = /^[ \t]*(`{3,}|~{3,}).*\n[\s\S]*?(?:^[ \t]*\1.*$|(?![\s\S]))/gm;
const COMMENT = /<!--[\s\S]*?-->/g;
const LINK = /\[[^\]]*\]\(([^)]+)\)/g;
const NOTHING = /^(?:none|nothing|n\/a|[-–—]*)$/i;
const ISSUE =
  /^(?:issue )?(?:([\w.-]+\/[\w.-]+)?#|https?:\/\/.+\/([^/]+\/[^/]+)\/issues\/)?([1-9]\d{0,8})\/?$/i;

function itemsIn(list: string): string[] {
  return list
    .replace(LINK, "$1")
    .replace(/\s\([^)]*\)/g, "")
    .split(/[,;]|\s(?:and|&)\s|(?<=#\d+)\s+(?=#\d)/i)
    .map((item) => item.replace(/^[\s`*"']+|[\s`*"'.]+$/g, ""))
    .filter((item) => !NOTHING.test(item));
}

/** What a task's text depends on. Code blocks and quotations do not count. A bare line may have a list below it. */
export function dependenciesIn(text: string): Dependency[] {
  const lines = text.replace(/\r\n?/g, "\n").replace(FENCED, "").replace(COMMENT, "").split("\n");
  const lists = lines.flatMap((line, at) => {
    const list = LINE.exec(line)?.[1]?.trim();
    if (list !== "") return list ?? [];
    const below = lines
      .slice(at + 1)
      .join("\n")
      .replace(/^\s*\n/, "")
      .split("\n");
    const end = below.findIndex((each) => !LIST_ITEM.test(each));
    return below.slice(0, end < 0 ? undefined : end).map((each) => each.replace(LIST_ITEM, "$1"));
  });
  return [...new Set(lists.flatMap(itemsIn))].map((item) => {
    const [, short, long, number] = ISSUE.exec(item) ?? [];
    return number ? { issue: Number(number), repo: short ?? long } : { file: item };
  });
}

/** Each node with the nodes that it depends on. */
export type Graph<T> = Map<T, T[]>;

export function refuseCycle<T>(graph: Graph<T>, nameOf: (node: T) => string): void {
  const cleared = new Set<T>();
  const visit = (node: T, path: T[]): void => {
    if (cleared.has(node)) return;
    if (path.includes(node)) {
      const cycle = [...path.slice(path.indexOf(node)), node].map(nameOf).join(" -> ");
      throw new Fault("dependency_cycle", `These tasks wait for each other: ${cycle}. Nothing was started`, {
        next: "Correct their `Depends on:` lines, and repeat the command",
      });
    }
    for (const next of graph.get(node) ?? []) visit(next, [...path, node]);
    cleared.add(node);
  };
  for (const node of graph.keys()) visit(node, []);
}

/** For each node, the length of the longest chain of nodes that wait for it. The graph has no cycle. */
export function chainLengths<T>(graph: Graph<T>): (node: T) => number {
  const edges = [...graph].flatMap(([waiter, awaited]) => awaited.map((node) => ({ waiter, node })));
  const waiters = Map.groupBy(edges, ({ node }) => node);
  const known = new Map<T, number>();
  const lengthOf = (node: T): number =>
    known.getOrInsertComputed(node, () =>
      Math.max(0, ...(waiters.get(node) ?? []).map(({ waiter }) => 1 + lengthOf(waiter))),
    );
  return lengthOf;
}
