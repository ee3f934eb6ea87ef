import { type Assignment, type Crew, follow, reportOf, statusNow, type WorkerStatus } from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { servingWorkers, type Workflow } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { type Entry, entryOf, keepingTimes } from "./entry.ts";

/** What a person's key asks the workflow to do. */
export type BoardAction =
  | { verb: "message"; entry: Entry; text: string }
  | { verb: "acknowledge" | "kill"; entry: Entry }
  | { verb: "adopt"; entry: Entry | undefined; pane: string; name: string };

/** What a workflow hands to the board. */
export interface BoardSource {
  crew: Crew;
  /** A title, then facts about the whole. */
  heading(): string[];
  /** Asked again every second, because teams come and go. */
  feeds(): Feed[];
  /** Gives a line that says what happened, or throws. */
  carryOut(order: BoardAction): Promise<string>;
  /** Gives a row's changes as a diff, or throws. Without it the board has no key for that. */
  diff?(entry: Entry): Promise<string>;
}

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

interface Followed {
  /** Undefined until the first look is over. */
  entries?: Entry[];
  fault?: Fault;
  isRunning: boolean;
}

/** Keeps each of the source's feeds running, and holds their latest rows. */
export class Roster {
  private followed = new Map<string, Followed>();

  constructor(
    private readonly source: BoardSource,
    private readonly changed: () => void,
  ) {}

  /** Starts the feeds that are new or have failed, and stops those that the source no longer lists. */
  renew(): void {
    const kept = this.source.feeds().map((feed) => {
      const followed = this.followed.get(feed.key) ?? { isRunning: false };
      if (!followed.isRunning) void this.run(feed, followed);
      return [feed.key, followed] as const;
    });
    this.followed = new Map(kept);
  }

  /** Each feed ends at its next look. */
  close(): void {
    this.followed.clear();
  }

  /** Undefined while no feed has anything to show yet. */
  entries(): Entry[] | undefined {
    const feeds = [...this.followed.values()];
    const entries = feeds.flatMap((feed) => feed.entries ?? []);
    return entries.length > 0 || feeds.every((feed) => feed.entries) ? entries : undefined;
  }

  /** Why some rows are out of date. */
  fault(): Fault | undefined {
    return this.followed.values().find(({ fault }) => fault)?.fault;
  }

  private async run(feed: Feed, followed: Followed): Promise<void> {
    followed.isRunning = true;
    const ended = await caught(() =>
      feed.follow((entries) => {
        followed.entries = keepingTimes(followed.entries ?? [], entries);
        followed.fault = undefined;
        this.changed();
        return this.followed.get(feed.key) === followed;
      }),
    );
    followed.isRunning = false;
    if (ended instanceof Fault) followed.fault = ended;
    this.changed();
  }
}
