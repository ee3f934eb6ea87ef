import { caught, Fault } from "../util/fault.ts";
import { type Entry, keepingTimes } from "./entry.ts";
import type { Feed } from "./feed.ts";
import type { BoardSource } from "./source.ts";

interface Followed {
  /** Undefined until the first look is over. */
  entries?: Entry[];
  fault?: Fault;
  isRunning: boolean;
}

/** Keeps each of a deck's feeds running, and holds their latest rows. */
export class Roster {
  private followed = new Map<string, Followed>();

  constructor(
    private readonly source: BoardSource,
    private readonly changed: () => void,
  ) {}

  /** Starts the feeds that are new or have failed, and lets go of those that the deck has dropped. */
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
