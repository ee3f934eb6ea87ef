import { continuesByItself } from "../agents/continuation.ts";
import type { Usage } from "../agents/profile.ts";
import { caught, Fault } from "../cli/fault.ts";
import type { Worker } from "../ledger/workers.ts";
import { ownsFolder, rememberSubscriber, type Subscriber, subscriberOf } from "../quota/account.ts";
import { askAppServer } from "../quota/app-server.ts";
import { forgetBanner, recordBanner } from "../quota/banner.ts";
import { fileReader, type Quota, quotaWith } from "../quota/quota.ts";
import { type Reading, readingsOfScreen } from "../quota/reading.ts";
import { storeReadings } from "../quota/store.ts";
import { pruneTaps } from "../quota/tap-file.ts";
import type { Crew } from "./crew.ts";
import { type Sight, showsUsage, steadySight } from "./look.ts";
import { closeUsageScreen, withKeyboard } from "./ready.ts";
import { askUsage, type UsageOptions } from "./usage.ts";

export interface MeasureOptions extends UsageOptions {
  /** A passive reading that is younger than this spares the worker a usage command. */
  freshMs: number;
}

export const MEASURE_DEFAULTS: MeasureOptions = { deadlineMs: 20_000, lines: 80, freshMs: 300_000 };

export interface Measured {
  worker: Worker;
  /** Undefined when the worker could not even be looked at. */
  sight?: Sight;
  /** It was working or blocked, so only passive sources were read. */
  skipped: boolean;
  quota?: Quota;
  /** The worker's own answer, when it was asked. */
  usage?: Usage;
  fault?: Fault;
}

interface Found {
  sight: Sight;
  subscriber: Subscriber;
}

async function find(crew: Crew, worker: Worker): Promise<Found> {
  let sight = await steadySight(crew, worker);
  // A killed run may have left its usage screen open, which reads as a dialog.
  if (sight.view.dialog !== null && showsUsage(sight)) {
    sight = await withKeyboard(worker, async () => closeUsageScreen(crew, await steadySight(crew, worker)));
  }
  const pids = (await crew.herdr.processes(worker.pane_id)).foreground_processes.map(({ pid }) => pid);
  const subscriber = subscriberOf(crew, worker, { pids, model: sight.view.model });
  rememberSubscriber(crew.ledger, subscriber);
  if (sight.view.limit && !sight.view.working) recordBanner(crew.ledger, subscriber, sight.view.limit);
  return { sight, subscriber };
}

/** Gives a function that reads a worker's passive sources, and says whether they are fresh. */
function passiveReader(crew: Crew, freshMs: number): (subscriber: Subscriber) => Promise<boolean> {
  const readFiles = fileReader(crew);
  const asked = new Map<string, Promise<Reading[] | Fault>>();
  const isFresh = ({ at, model }: Reading): boolean => !model && Date.now() - at < freshMs;
  return async (subscriber) => {
    const { worker, folder, account } = subscriber;
    const onDisk = readFiles(subscriber);
    storeReadings(crew.ledger, account, onDisk);
    if (onDisk.some(isFresh)) return true;
    if (worker.kind !== "codex" || !ownsFolder(crew, subscriber)) return false;
    const asking = asked.get(folder) ?? caught(() => askAppServer(folder));
    asked.set(folder, asking);
    const answer = await asking;
    if (answer instanceof Fault) return false;
    storeReadings(crew.ledger, account, answer);
    return answer.length > 0;
  };
}

/**
 * Reads the quota of all these workers at once, and stores it. Only a worker that is at rest, and has no fresh
 * passive reading, is typed into. One worker's failure is its own.
 */
export async function measureWorkers(
  crew: Crew,
  workers: Worker[],
  options = MEASURE_DEFAULTS,
): Promise<Measured[]> {
  const began = Date.now();
  const readPassively = passiveReader(crew, options.freshMs);

  async function measure({ sight, subscriber }: Found): Promise<Partial<Measured>> {
    const { worker, profile, status, view } = sight;
    const isFresh = await readPassively(subscriber);
    if (status === "working" || status === "blocked" || sight.shell) return { skipped: true };
    // The key that closes a usage screen is also the one that stops Claude Code continuing at the reset.
    const awaitsReset =
      continuesByItself(view) || (view.limit && quotaWith(crew, subscriber, [], Date.now()).pct === 0);
    if (isFresh || awaitsReset || !profile.usage) return {};
    const usage = await askUsage(crew, worker, profile.usage, options);
    // One time for all, so that which of two answers is kept never depends on a race.
    storeReadings(crew.ledger, subscriber.account, readingsOfScreen(usage, began));
    if (!view.limit && usage.windows.length > 0) forgetBanner(crew.ledger, worker);
    return { usage };
  }

  const found = await Promise.all(workers.map((worker) => caught(() => find(crew, worker))));
  const results = await Promise.all(
    found.map((each) => (each instanceof Fault ? each : caught(() => measure(each)))),
  );
  pruneTaps();
  return workers.map((worker, at) => {
    const [seen, result] = [found[at], results[at]];
    const known =
      seen && !(seen instanceof Fault)
        ? { sight: seen.sight, quota: quotaWith(crew, seen.subscriber, [], Date.now()) }
        : {};
    if (!(result instanceof Fault)) return { worker, skipped: false, ...known, ...result };
    // It began a turn, or met a dialog, between our look and our command.
    const skipped = result.code === "agent_busy" || result.code === "agent_blocked";
    return { worker, skipped, ...known, fault: skipped ? undefined : result };
  });
}
