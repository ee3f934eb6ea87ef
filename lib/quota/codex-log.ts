import { statSync } from "node:fs";
import * as v from "valibot";
import { readRange } from "../agents/journal/files.ts";
import { IsoTime } from "../agents/journal/journal.ts";
import { codexLogs } from "../agents/profiles/codex-journal.ts";
import { MIB } from "../util/input.ts";
import { parseLine } from "../util/json-line.ts";
import { LimitsSchema, readingsOfLimits } from "./codex-limits.ts";
import { newestReadings, type Reading } from "./reading.ts";

const MAX_LOGS = 8;
/** The second read is for a log that ends in a large tool result. */
const TAIL_BYTES = [MIB / 16, 2 * MIB];

const EventSchema = v.object({
  timestamp: IsoTime,
  type: v.literal("event_msg"),
  payload: v.object({ type: v.literal("token_count"), rate_limits: LimitsSchema }),
});

interface Log {
  path: string;
  size: number;
  modifiedAt: number;
}

function recentLogs(home: string): Log[] {
  const logs = codexLogs(home)
    .reverse()
    .flatMap((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? { path, size: stats.size, modifiedAt: stats.mtimeMs } : [];
    });
  return logs.sort((a, b) => b.modifiedAt - a.modifiedAt);
}

function readingsInTail({ path, size }: Log, length: number): Reading[] {
  const lines = readRange(path, Math.max(0, size - length), size)
    .toString()
    .split("\n");
  // A torn line, or one whose limits are null, fails the schema and is skipped.
  const events = lines.flatMap(
    (line) => (line.includes('"token_count"') && parseLine(EventSchema, line)) || [],
  );
  return events.flatMap(({ payload, timestamp }) =>
    readingsOfLimits(payload.rate_limits, "codex-log", timestamp),
  );
}

/** Figures that were out of date when they were logged may hide current ones further back. */
function isConclusive(readings: Reading[]): boolean {
  return (
    readings.length > 0 &&
    readings.every(({ at, resetsAt, model }) => model || resetsAt === null || resetsAt > at)
  );
}

/** The newest figures in the logs of this config folder, or in the log of one session. */
export function readCodexLogs(home: string, session = ""): Reading[] {
  const logs = recentLogs(home).filter(({ path }) => path.endsWith(`${session}.jsonl`));
  let readings: Reading[] = [];
  for (const log of logs.slice(0, MAX_LOGS)) {
    if (isConclusive(readings) && readings.some(({ at, model }) => !model && at >= log.modifiedAt)) break;
    let found: Reading[] = [];
    for (const length of TAIL_BYTES)
      if (!isConclusive(found)) found = newestReadings(readingsInTail(log, length));
    readings = newestReadings([...readings, ...found]);
  }
  return readings;
}
