import { overlaps, type Scope } from "./scope.ts";
import type { Terms, Workstream } from "./tables.ts";

export interface Hold {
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
export function holdsOn(stream: Workstream, all: Workstream[]): Hold[] {
  return all.flatMap(({ id, name, state, terms }): Hold[] => {
    if (id === stream.id || state === "accepted") return [];
    if (stream.terms.after.includes(name))
      return [{ on: name, why: state === "dropped" ? "dependency_dropped" : "dependency" }];
    const goesFirst = state === "running" || (state === "held" && stream.state === "held" && id < stream.id);
    return goesFirst && overlaps(writesTo(terms), writesTo(stream.terms))
      ? [{ on: name, why: "scope_overlap" }]
      : [];
  });
}

/** The named workstreams and all that they wait for, since a held one has no news of its own. */
export function withHolders(names: string[], open: Workstream[]): Workstream[] {
  const wanted = new Set(names);
  // A set's iterator also visits what is added on the way.
  for (const name of wanted) {
    const stream = open.find((each) => each.name === name && each.state === "held");
    for (const { on } of stream ? holdsOn(stream, open) : []) wanted.add(on);
  }
  return open.filter(({ name }) => wanted.has(name));
}
