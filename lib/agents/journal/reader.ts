import { messageOf } from "../../util/fault.ts";
import { readJsonLines } from "./files.ts";
import type { JournalFile, JournalPlace, JournalRules } from "./journal.ts";
import { applyEvent, type JournalTurn } from "./turn.ts";

/** One line that was sent to one running CLI. */
export interface JournalQuery extends JournalPlace {
  line: string;
  /** No later than the first key. */
  sentAt: number;
  /** Another worker was sent the same line, so finding it in a journal does not show whose journal that is. */
  sentToOthers?(): boolean;
  /** The CLI's session, where Herdr knows it. */
  session?: string | null;
}

/** With a `problem`, the caller goes by the screen. A prompt that has not arrived yet is such a problem. */
export type JournalReading =
  | { turn: JournalTurn; path: string; session: string; problem?: undefined }
  | { turn?: undefined; problem: string };

/** How far one file has been read. */
interface Cursor {
  file: JournalFile;
  next?: number;
  turn?: JournalTurn;
  /** Whether any record was of a shape that the parser knows. */
  understood?: boolean;
  /** Once set, the file is not read again. */
  problem?: string;
}

const keyOf = ({ path, session }: JournalFile): string => `${path} ${session}`;

/** Follows what a CLI's journal says about one prompt. Each `read` takes in only what has been added since. */
export class JournalReader {
  private readonly cursors = new Map<string, Cursor>();
  /** The file in which the prompt was found. */
  private found: Cursor | undefined;

  constructor(
    private readonly rules: JournalRules | undefined,
    private readonly query: JournalQuery,
  ) {}

  /** Reads what is new. It reports a problem and never throws, since the caller can fall back to the screen. */
  read(): JournalReading {
    if (!this.rules) return { problem: "no journal is known for this kind" };
    try {
      return this.found ? this.follow(this.rules, this.found) : this.search(this.rules);
    } catch (error) {
      return { problem: `the journal cannot be read: ${messageOf(error)}` };
    }
  }

  private search(rules: JournalRules): JournalReading {
    const { sentAt, sentToOthers, session } = this.query;
    const all = rules.find(this.query, sentAt);
    const files = all.filter((file) => file.matchedByPid || !sentToOthers?.() || file.session === session);
    const cursors = files.map((file) => this.advance(rules, this.cursors.get(keyOf(file)) ?? { file }));
    for (const cursor of cursors) this.cursors.set(keyOf(cursor.file), cursor);
    this.found = cursors.find(({ turn }) => turn);
    const telling = this.found ?? cursors.find(({ understood }) => understood) ?? cursors[0];
    if (telling) return toReading(telling);
    return {
      problem: all.length > 0 ? "no journal can be told from another worker's" : "no journal was found",
    };
  }

  private follow(rules: JournalRules, cursor: Cursor): JournalReading {
    const { file } = cursor;
    if (file.matchedByPid && !rules.find(this.query, 0).some(({ session }) => session === file.session))
      return { problem: `the worker has left session ${file.session}` };
    this.found = this.advance(rules, cursor);
    return toReading(this.found);
  }

  private advance(rules: JournalRules, cursor: Cursor): Cursor {
    if (cursor.problem) return cursor;
    const { line, sentAt } = this.query;
    let { file, turn, understood } = cursor;
    try {
      const { records, next } =
        rules.read?.(file, cursor.next, sentAt) ?? readJsonLines(file.path, cursor.next, sentAt, rules.parse);
      for (const record of records) {
        // The lost record may have been the reply or an error, so what remains could mislead.
        if (record === undefined && turn) return { file, turn, problem: "a record of this turn is torn" };
        const entry = rules.parse(record);
        understood ||= entry !== undefined;
        if (!entry || (!turn && entry.at < sentAt)) continue;
        for (const event of entry.events) turn = applyEvent(turn, event, line);
      }
      return { file, next, turn, understood };
    } catch (error) {
      // A database that is busy now can be read next time.
      if (rules.read) throw error;
      return { file, turn, problem: messageOf(error) };
    }
  }
}

function toReading({ file: { path, session }, turn, understood, problem }: Cursor): JournalReading {
  if (problem) return { problem: `${path} cannot be used: ${problem}` };
  if (turn) return { turn, path, session };
  return { problem: `${path} ${understood ? "does not hold the prompt" : "has no record of a known shape"}` };
}
