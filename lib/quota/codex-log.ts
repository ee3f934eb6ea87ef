import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseLine } from "../herdr/request.ts";
import { MIB } from "../util/input.ts";
import { LimitsSchema, readingsOfLimits } from "./codex-limits.ts";
import { newestReadings, type Reading } from "./reading.ts";

/** A log is filed under the day on which its session began. */
const MAX_DAYS = 14;
const MAX_LOGS = 8;
/** The second read is for a log that ends in a large tool result. */
const TAIL_BYTES = [MIB / 16, 2 * MIB];

const EventSchema = v.object({
  timestamp: v.pipe(v.string(), v.transform(Date.parse), v.finite()),
  type: v.literal("event_msg"),
  payload: v.object({ type: v.literal("token_count"), rate_limits: LimitsSchema }),
});

interface Log {
  path: string;
  size: number;
  modifiedAt: number;
}

function newestFirst(folder: string, name: RegExp): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(folder).filter((each) => name.test(each));
  return names
    .sort()
    .reverse()
    .map((each) => join(folder, each));
}

function recentLogs(home: string): Log[] {
  const dated = (folder: string): string[] => newestFirst(folder, /^\d+$/);
  const days = dated(join(home, "sessions")).values().flatMap(dated).flatMap(dated).take(MAX_DAYS);
  const paths = [...days].flatMap((day) => newestFirst(day, /^rollout-.*\.jsonl$/));
  const logs = paths.flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? { path, size: stats.size, modifiedAt: stats.mtimeMs } : [];
  });
  return logs.sort((a, b) => b.modifiedAt - a.modifiedAt);
}

function readingsInTail({ path, size }: Log, length: number): Reading[] {
  const bytes = Buffer.alloc(Math.min(size, length));
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  } finally {
    closeSync(descriptor);
  }
  const lines = bytes.toString().split("\n");
  // A torn line and null limits fail the schema alike, and so say nothing.
  const events = lines.flatMap(
    (line) => (line.includes('"token_count"') && parseLine(EventSchema, line)) || [],
  );
  return events.flatMap(({ payload, timestamp }) =>
    readingsOfLimits(payload.rate_limits, "codex-log", timestamp),
  );
}

/** The newest figures that any session in this config folder was told, or only the session that is named. */
export function readCodexLogs(home: string, session = ""): Reading[] {
  const logs = recentLogs(home).filter(({ path }) => path.endsWith(`${session}.jsonl`));
  let readings: Reading[] = [];
  for (const log of logs.slice(0, MAX_LOGS)) {
    if (readings.some(({ at, model }) => !model && at >= log.modifiedAt)) break;
    const tails = TAIL_BYTES.values().map((length) => readingsInTail(log, length));
    readings = newestReadings([...readings, ...(tails.find((found) => found.length > 0) ?? [])]);
  }
  return readings;
}
