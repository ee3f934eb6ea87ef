import type { Worker } from "../ledger/workers.ts";
import { messageOf } from "../util/fault.ts";
import { trace } from "../util/trace.ts";
import { hasSource, ownsFolder, type QuotaContext, type Subscriber, subscriberOf } from "./account.ts";
import { holdingBanners } from "./banner.ts";
import { readCodexLogs } from "./codex-log.ts";
import { type Headroom, headroomIn } from "./headroom.ts";
import type { Reading } from "./reading.ts";
import { storedReadings } from "./store.ts";
import { allTaps, readingsOfTap } from "./tap-file.ts";

export interface Quota extends Headroom {
  worker: Worker;
  account: string;
  model: string | null;
}

function readFiles({ worker, folder, tap }: Subscriber, wholeFolder: boolean): Reading[] {
  if (hasSource(worker, "status-line")) {
    const taps = wholeFolder ? allTaps().filter((each) => each.folder === folder) : tap ? [tap] : [];
    return taps.flatMap(readingsOfTap);
  }
  if (!hasSource(worker, "codex-log")) return [];
  if (wholeFolder) return readCodexLogs(folder);
  return worker.session ? readCodexLogs(folder, worker.session) : [];
}

/** Gives a function from a worker to what is on disk about its account. It reads each folder once. */
export function fileReader(context: QuotaContext): (subscriber: Subscriber) => Reading[] {
  const read = new Map<string | number, Reading[]>();
  return (subscriber) => {
    const { worker, folder } = subscriber;
    const wholeFolder = ownsFolder(context, subscriber);
    const key = wholeFolder ? `${worker.kind}:${folder}` : worker.id;
    try {
      const readings = read.get(key) ?? readFiles(subscriber, wholeFolder);
      read.set(key, readings);
      return readings;
    } catch (error) {
      // Another program's files may be unreadable, or vanish; other sources remain.
      trace("quota<", messageOf(error));
      return [];
    }
  };
}

/** What the ledger knows of a worker's account, brought up to date by `readings`. */
export function quotaWith(
  { ledger }: QuotaContext,
  subscriber: Subscriber,
  readings: Reading[],
  now: number,
): Quota {
  const { worker, account, model } = subscriber;
  const all = [...storedReadings(ledger, account), ...readings, ...holdingBanners(ledger, account, now)];
  return { worker, account, model, ...headroomIn(all, model, now) };
}

/** The headroom of these workers, from the ledger and from files. It types nothing and stores nothing. */
export function quotasOf(context: QuotaContext, workers: Worker[], now = Date.now()): Quota[] {
  const read = fileReader(context);
  const subscribers = workers.map((worker) => subscriberOf(context, worker));
  const accounts = [...Map.groupBy(subscribers, ({ account }) => account)];
  const onDisk = new Map(accounts.map(([account, sharers]) => [account, sharers.flatMap(read)]));
  return subscribers.map((subscriber) =>
    quotaWith(context, subscriber, onDisk.get(subscriber.account) ?? [], now),
  );
}
