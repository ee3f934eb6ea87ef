import { type Assignment, type Crew, follow, reportOf, statusNow, type WorkerStatus } from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { servingWorkers, type Workflow } from "../ledger/workers.ts";
import { type Entry, entryOf } from "./entry.ts";

/** Some of the board's rows. */
export interface Feed {
  key: string;
  /** Shows its rows after every look, and delivers their messages, until `show` returns false. */
  follow(show: (entries: Entry[]) => boolean): Promise<unknown>;
  /** Its rows at this moment. */
  look(): Promise<Entry[]>;
}

/** An adopted worker whose pane was closed is never retired, and would stay on the board for good. */
const GONE_SHOWN_MS = 86_400_000;

/** Every lead's workers on the crew's server, except those of a workflow that brings its own feeds. */
export function coreFeed(crew: Crew, except: Workflow): Feed {
  const { ledger } = crew;
  // Followed without their attempts, so that the board closes none: that is for their own workflow to do.
  const select = (): Assignment[] =>
    servingWorkers(ledger, crew.herdr.socket).flatMap((worker) =>
      worker.workflow === except ? [] : { worker, attempt: undefined },
    );
  const entriesOf = (statuses: WorkerStatus[]): Entry[] =>
    statuses
      .map(({ worker, ...status }) =>
        entryOf(ledger, worker, { ...status, report: reportOf(latestAttempt(ledger, worker)) }),
      )
      .filter(({ state, since = 0 }) => state !== "gone" || Date.now() - since < GONE_SHOWN_MS)
      .sort((a, b) => a.workflow.localeCompare(b.workflow));
  return {
    key: "core",
    look: async () => entriesOf(await statusNow(crew, select())),
    follow: (show) => follow(crew, select, { timeoutMs: Infinity, until: (all) => !show(entriesOf(all)) }),
  };
}
