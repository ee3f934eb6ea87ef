import { type Crew, type Subject, type WorkerStatus, watch } from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { servingWorkers, type Worker, type Workflow, workerById } from "../ledger/workers.ts";
import { type Entry, entryOf } from "./entry.ts";

/** Some of the board's rows. */
export interface Feed {
  key: string;
  look(): Promise<Entry[]>;
  /** Shows its rows after every look, and delivers their messages, until `show` returns false. */
  follow(show: (entries: Entry[]) => boolean): Promise<void>;
}

/** An adopted worker whose pane was closed is never retired, and would stay on the board for good. */
const GONE_SHOWN_MS = 86_400_000;

const castOf = (workers: Worker[]): string =>
  JSON.stringify(workers.map(({ id, name, terminal_id, pgid }) => [id, name, terminal_id, pgid]));

/** With no attempt, the watch closes none: whether work is done is for its own workflow to say. */
const onlooked = (worker: Worker): Subject => ({ worker, attempt: undefined, owesReport: true });

/** Every lead's workers on the crew's server, from the core's tables, but for a workflow that has its own feeds. */
export function coreFeed(crew: Crew, except: Workflow): Feed {
  const { ledger } = crew;
  const cast = (): Worker[] =>
    servingWorkers(ledger, crew.herdr.socket).filter(({ workflow }) => workflow !== except);
  const entriesOf = (standings: WorkerStatus[]): Entry[] =>
    standings
      .map((standing) => {
        const worker = workerById(ledger, standing.worker.id) ?? standing.worker;
        return entryOf(ledger, worker, { ...standing, attempt: latestAttempt(ledger, worker) });
      })
      .filter(({ state, since = 0 }) => state !== "gone" || Date.now() - since < GONE_SHOWN_MS)
      .sort((a, b) => a.workflow.localeCompare(b.workflow));
  return {
    key: "core",
    async look() {
      const { standings } = await watch(crew, cast().map(onlooked), { timeoutMs: 0, wakes: () => true });
      return entriesOf(standings);
    },
    async follow(show) {
      for (let isWanted = true; isWanted; ) {
        const workers = cast();
        const wakes = (standings: WorkerStatus[]): boolean => {
          if (castOf(cast()) !== castOf(workers)) return true;
          isWanted = show(entriesOf(standings));
          return !isWanted;
        };
        await watch(crew, workers.map(onlooked), { timeoutMs: Number.POSITIVE_INFINITY, wakes });
      }
    },
  };
}
