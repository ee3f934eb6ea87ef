import type { Crew } from "../crew/mod.ts";
import type { Entry } from "./entry.ts";
import type { Feed } from "./feed.ts";

/** What a person asks of the workflow. */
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
}
