import { writesTo } from "./blockers.ts";
import { changesAfter, type Tower, workstreamsOf } from "./run.ts";
import { covers } from "./scope.ts";
import type { Workstream } from "./tables.ts";

const MAX_FILES = 50;

function bounded(files: string[]): string[] {
  return files.length > MAX_FILES
    ? [...files.slice(0, MAX_FILES), `(and ${files.length - MAX_FILES} more)`]
    : files;
}

/** Workers share one checkout, so a file in the scope of one that ran at the same time is put down to that one. */
export async function changesOf(
  tower: Tower,
  workstream: Workstream,
): Promise<Record<string, string[] | null>> {
  const changed = await changesAfter(tower.run, workstream.mark);
  if (!changed) return { changed_files: null, outside_scope: null };
  const alongside = workstreamsOf(tower).filter(
    ({ id, started_at, closed_at }) =>
      id !== workstream.id && started_at && (!closed_at || closed_at > (workstream.started_at ?? 0)),
  );
  const theirs = alongside.flatMap(({ terms }) => writesTo(terms));
  const own = writesTo(workstream.terms);
  const whose = Object.groupBy(changed, (file) =>
    covers(own, file) ? "own" : covers(theirs, file) ? "theirs" : "nobody",
  );
  return {
    changed_files: bounded(whose.own ?? []),
    outside_scope: bounded(whose.nobody ?? []),
    ...(whose.theirs && { in_other_scopes: bounded(whose.theirs) }),
  };
}
