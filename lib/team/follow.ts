import { caught } from "../cli/fault.ts";
import type { Standing, Subject } from "../crew/tracker.ts";
import { watch } from "../crew/watch.ts";
import { drainGod } from "./god.ts";
import { collect } from "./mail.ts";
import type { Row } from "./row.ts";
import { rowsOf } from "./rows-of.ts";
import { buryDead, subjectsOf } from "./survey.ts";
import { refresh, type Team } from "./team.ts";

export interface Followed {
  rows: Row[];
  elapsedMs: number;
}

const castOf = (subjects: Subject[]): string =>
  subjects.map(({ worker, attempt }) => `${worker.id}:${attempt?.id}`).join();

/**
 * Watches a team until `wakes` or the timeout, and delivers its messages meanwhile. The watch starts afresh
 * whenever a worker joins, goes or gets a new task.
 */
export async function follow(
  team: Team,
  timeoutMs: number,
  wakes: (rows: Row[]) => boolean,
): Promise<Followed> {
  let elapsedMs = 0;
  let toGod: Promise<unknown> | undefined;
  for (;;) {
    collect(team);
    const subjects = subjectsOf(team);
    let rows: Row[] | undefined;
    const isOver = (standings: Standing[]): boolean => {
      rows = undefined;
      const isOutdated = collect(refresh(team)) || castOf(subjectsOf(team)) !== castOf(subjects);
      if (isOutdated || standings.some(({ sight }) => !sight)) return true;
      toGod ??= caught(() => drainGod(team)).then(() => {
        toGod = undefined;
      });
      rows = rowsOf(team, standings);
      return wakes(rows);
    };
    const watched = await watch(team.crew, subjects, { timeoutMs: timeoutMs - elapsedMs, wakes: isOver });
    elapsedMs += watched.elapsedMs;
    await Promise.all([buryDead(team, watched.standings), toGod]);
    if (rows) return { rows, elapsedMs };
  }
}
