import { type Subject, type WorkerStatus, watch } from "../crew/mod.ts";
import { caught } from "../util/fault.ts";
import { drainGod } from "./god.ts";
import { collect } from "./mail.ts";
import type { MemberStatus } from "./row.ts";
import { rowsOf } from "./rows-of.ts";
import { markDeadMembers, subjectsOf } from "./survey.ts";
import { refresh, type Team } from "./team.ts";

export interface Followed {
  rows: MemberStatus[];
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
  wakes: (rows: MemberStatus[]) => boolean,
): Promise<Followed> {
  let elapsedMs = 0;
  let toGod: Promise<unknown> | undefined;
  for (;;) {
    collect(team);
    const subjects = subjectsOf(team);
    let rows: MemberStatus[] | undefined;
    const isOver = (standings: WorkerStatus[]): boolean => {
      rows = undefined;
      const isOutdated = collect(refresh(team)) || castOf(subjectsOf(team)) !== castOf(subjects);
      if (isOutdated || standings.some(({ observed }) => !observed)) return true;
      toGod ??= caught(() => drainGod(team)).then(() => {
        toGod = undefined;
      });
      rows = rowsOf(team, standings);
      return wakes(rows);
    };
    const watched = await watch(team.crew, subjects, { timeoutMs: timeoutMs - elapsedMs, wakes: isOver });
    elapsedMs += watched.elapsedMs;
    await Promise.all([markDeadMembers(team, watched.standings), toGod]);
    if (rows) return { rows, elapsedMs };
  }
}
