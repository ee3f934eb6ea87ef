import * as v from "valibot";

export interface Tokens {
  /** Includes cached tokens. */
  input: number;
  output: number;
  /** Null where the CLI logs no price. */
  costUsd: number | null;
}

export type JournalEvent =
  /** A `queued` prompt has been accepted during a turn, and has not reached the model yet. */
  | { type: "prompt"; text: string; queued?: boolean }
  /** Text from the model. Pieces with the same `message` belong together. */
  | { type: "text"; text: string; message?: string }
  /** The model called a tool or was woken, so its text so far was not its reply. */
  | { type: "step" }
  | { type: "end"; error?: string; interrupted?: boolean }
  /** How many background tasks of one group are running now. */
  | { type: "background"; group: string; running: number }
  /** A later count for the same `message` replaces the earlier one. */
  | { type: "tokens"; tokens: Tokens; message?: string };

/** What one record of a journal says. */
export interface JournalEntry {
  at: number;
  events: JournalEvent[];
}

/** What is known about a running CLI, to find its journal by. */
export interface JournalPlace {
  configFolder: string;
  cwd: string;
  pids: number[];
}

export interface JournalFile {
  path: string;
  session: string;
  /** The CLI itself says that one of the given processes writes this session. */
  matchedByPid?: boolean;
}

/** New records, and the position from which to read next time. */
export interface Records {
  records: unknown[];
  next: number;
}

/** How a CLI keeps its own log of a session. */
export interface JournalRules {
  /** The sessions written since `since` that could be this CLI's, oldest first. */
  find(place: JournalPlace, since: number): JournalFile[];
  /** For a journal that is not a file of JSON lines. `from` is undefined on the first read. */
  read?(file: JournalFile, from: number | undefined, since: number): Records;
  /** Pure. Gives undefined for a record that says nothing about a turn. */
  parse(record: unknown): JournalEntry | undefined;
}

export const IsoTime = v.pipe(v.string(), v.transform(Date.parse), v.finite());
export const Count = v.fallback(v.number(), 0);

/** A message's text, whether it is a string or a list of blocks of which some are text. */
export const MessageText = v.pipe(
  v.union([v.string(), v.array(v.object({ text: v.optional(v.string(), "") }))]),
  v.transform((content) =>
    typeof content === "string" ? content : content.map(({ text }) => text).join(""),
  ),
);

/** Makes a `parse` from the schema of the records that matter. Events that are `false` are left out. */
export function parserOf<Schema extends v.GenericSchema>(
  schema: Schema,
  timeOf: (record: v.InferOutput<Schema>) => number,
  eventsOf: (record: v.InferOutput<Schema>) => (JournalEvent | false)[],
): JournalRules["parse"] {
  return (record) => {
    const { success, output } = v.safeParse(schema, record, { abortEarly: true });
    if (!success) return undefined;
    return { at: timeOf(output), events: eventsOf(output).filter((event) => event !== false) };
  };
}
