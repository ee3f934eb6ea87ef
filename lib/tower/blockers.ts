import { overlaps, type Scope } from "./scope.ts";
import type { Terms, Workstream } from "./tables.ts";

interface Blocker {
  on: string;
  why: "dependency" | "dependency_dropped" | "scope_overlap";
}

export function writesTo({ scope, readOnly }: Terms): Scope {
  return readOnly ? [] : scope;
}

/**
 * What keeps a workstream from running. Overlapping ones go in the order in which they were started, and a
 * dependency is always an earlier one, so no two can wait for each other.
 */
export function blockersOf(workstream: Workstream, all: Workstream[]): Blocker[] {
  return all.flatMap(({ id, name, state, terms }): Blocker[] => {
    if (id === workstream.id || state === "accepted") return [];
    if (workstream.terms.after.includes(name))
      return [{ on: name, why: state === "dropped" ? "dependency_dropped" : "dependency" }];
    const goesFirst =
      state === "running" || (state === "held" && workstream.state === "held" && id < workstream.id);
    return goesFirst && overlaps(writesTo(terms), writesTo(workstream.terms))
      ? [{ on: name, why: "scope_overlap" }]
      : [];
  });
}

/** The named workstreams and all that block them. A held one can move only when those do. */
export function withBlockers(names: string[], open: Workstream[]): Workstream[] {
  const wanted = new Set(names);
  // A set's iterator also visits what is added on the way.
  for (const name of wanted) {
    const workstream = open.find((each) => each.name === name && each.state === "held");
    for (const { on } of workstream ? blockersOf(workstream, open) : []) wanted.add(on);
  }
  return open.filter(({ name }) => wanted.has(name));
}
