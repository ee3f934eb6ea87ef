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
