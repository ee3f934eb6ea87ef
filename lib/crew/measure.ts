import { continuesByItself } from "../agents/continuation.ts";
import type { Usage, UsageScreen } from "../agents/profile.ts";
import { excerpt } from "../agents/rows.ts";
import { USAGE_KEY } from "../ledger/deliveries.ts";
import type { Worker } from "../ledger/workers.ts";
import {
  hasSource,
  ownsFolder,
  rememberSubscriber,
  type Subscriber,
  subscriberOf,
} from "../quota/account.ts";
import { askAppServer } from "../quota/app-server.ts";
import { forgetBanner, recordBanner } from "../quota/banner.ts";
import { fileReader, type Quota, quotaWith } from "../quota/quota.ts";
import { type Reading, readingsOfScreen } from "../quota/reading.ts";
import { storeReadings, storeUnreadable, wasUnreadableSince } from "../quota/store.ts";
import { pruneTaps } from "../quota/tap-file.ts";
import { caught, Fault } from "../util/fault.ts";
import { heldFor, until } from "../util/until.ts";
import type { Crew } from "./crew.ts";
import {
  type Observation,
  observeSteadily,
  requireObservation,
  rereadScreen,
  showsUsage,
} from "./observe/observe.ts";
import { runSlash } from "./send/deliver.ts";
import { closeUsageScreen, holdsLine, readyToType, withPaneLock } from "./send/preflight.ts";

export interface UsageOptions {
  deadlineMs: number;
  /** Only this many rows, from the bottom, are parsed. */
  lines: number;
  settleMs?: number;
  allowRecovery?: boolean;
}

const MAX_TABS = 3;
const TAB_MS = 1000;
/** If the new figures equal old ones that are still on screen, we wait this long and then accept them. */
const SAME_ANSWER_MS = 1500;

/** Reads only an answer to our own command, and only once two reads agree, since a frame can be half drawn. */
function newAnswer(
  before: Observation,
  screen: UsageScreen,
  rows: number,
): (now: Observation) => Usage | undefined {
  const parse = ({ view }: Observation): Usage | undefined => screen.parse(view.lines.slice(-rows));
  const old = parse(before);
  const waitedOut = heldFor(SAME_ANSWER_MS);
  let previous: Usage | undefined;
  return (now) => {
    const answer = holdsLine(now, screen.command) ? undefined : parse(now);
    const isSteady = Bun.deepEquals(answer, previous);
    previous = answer;
    const moved = !Bun.deepEquals(now.view.transcript, before.view.transcript);
    const isNew = now.view.composer === null || !Bun.deepEquals(answer, old) || waitedOut(moved);
    return isSteady && isNew ? answer : undefined;
  };
}

/** Types the usage command, reads the answer, and closes the screen again whatever it showed. */
export function askUsage(
  crew: Crew,
  worker: Worker,
  screen: UsageScreen,
  options: UsageOptions,
): Promise<Usage> {
  return withPaneLock(worker, async () => {
    const before = await readyToType(crew, worker, {
      line: screen.command,
      allowRecovery: options.allowRecovery,
    });
    const read = newAnswer(before, screen, options.lines);
    const onOtherTab = heldFor(TAB_MS);
    const isOpen = ({ view }: Observation): boolean => view.lines.some((line) => screen.title.test(line));
    let usage: Usage | undefined;
    let latest = before;
    const answered = (now: Observation): boolean => {
      latest = now;
      usage = read(now);
      return usage !== undefined;
    };
    const taken = (now: Observation): boolean =>
      answered(now) || onOtherTab(Boolean(screen.nextTabKeys?.length) && isOpen(now));
    await runSlash(crew, before, { ...options, key: USAGE_KEY, line: screen.command, taken });
    for (let tabs = 0; !usage && screen.nextTabKeys && isOpen(latest) && tabs < MAX_TABS; tabs++) {
      await crew.herdr.press(latest.pane.pane_id, screen.nextTabKeys);
      await until(TAB_MS, async () => answered(await rereadScreen(crew, latest)));
    }
    const after = await closeUsageScreen(crew, await requireObservation(crew, worker));
    const details = { screen: excerpt(latest.view.lines) };
    if (after.view.dialog !== null) {
      throw new Fault("usage_screen_open", `${worker.name} still shows a panel after ${screen.command}`, {
        next: `Have a person close it in pane ${after.pane.pane_id}`,
        details,
      });
    }
    if (usage) return usage;
    const message = `${worker.name} gave no usage figures that can be read for ${screen.command}`;
    throw new Fault("parse_error", message, {
      next: `Read them by hand in pane ${after.pane.pane_id}`,
      details,
    });
  });
}

export interface MeasureOptions extends UsageOptions {
  /** A passive reading that is younger than this spares the worker a usage command. */
  freshMs: number;
  /** How long a usage screen that could not be read is left alone, since each try lasts until the deadline. */
  retryUnreadableMs: number;
}

export const MEASURE_DEFAULTS: MeasureOptions = {
  deadlineMs: 20_000,
  lines: 80,
  freshMs: 300_000,
  retryUnreadableMs: 3_600_000,
};

export interface Measured {
  worker: Worker;
  /** Undefined when the worker could not even be looked at. */
  observed?: Observation;
  /** It was working or blocked, so only passive sources were read. */
  skipped: boolean;
  quota?: Quota;
  /** The worker's own answer, when it was asked. */
  usage?: Usage;
  fault?: Fault;
}

interface Subject {
  observed: Observation;
  subscriber: Subscriber;
}

async function find(crew: Crew, worker: Worker): Promise<Subject> {
  let observed = await observeSteadily(crew, worker);
  // A killed run may have left its usage screen open, which reads as a dialog.
  if (observed.view.dialog !== null && showsUsage(observed)) {
    observed = await withPaneLock(worker, async () =>
      closeUsageScreen(crew, await observeSteadily(crew, worker)),
    );
  }
  const pids = (await crew.herdr.processes(worker.pane_id)).foreground_processes.map(({ pid }) => pid);
  const subscriber = subscriberOf(crew, worker, { pids, model: observed.view.model });
  rememberSubscriber(crew.ledger, subscriber);
  if (observed.view.limit && !observed.view.working)
    recordBanner(crew.ledger, subscriber, observed.view.limit);
  return { observed, subscriber };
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
    if (!hasSource(worker, "app-server") || !ownsFolder(crew, subscriber)) return false;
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

  async function measure({ observed, subscriber }: Subject): Promise<Partial<Measured>> {
    const { worker, profile, status, view } = observed;
    const isFresh = await readPassively(subscriber);
    if (status === "working" || status === "blocked" || observed.shell) return { skipped: true };
    // The key that closes a usage screen is also the one that stops Claude Code continuing at the reset.
    const awaitsReset =
      continuesByItself(view) || (view.limit && quotaWith(crew, subscriber, [], Date.now()).pct === 0);
    if (isFresh || awaitsReset || !profile.usage) return {};
    const { usage: screen } = profile;
    if (wasUnreadableSince(crew.ledger, subscriber.account, began - options.retryUnreadableMs)) return {};
    const usage = await caught(() => askUsage(crew, worker, screen, options));
    if (usage instanceof Fault) {
      if (usage.code === "parse_error") storeUnreadable(crew.ledger, subscriber.account, Date.now());
      throw usage;
    }
    storeUnreadable(crew.ledger, subscriber.account, null);
    // All workers' readings get the same time, so which one wins for a shared account does not depend on a race.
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
        ? { observed: seen.observed, quota: quotaWith(crew, seen.subscriber, [], Date.now()) }
        : {};
    if (!(result instanceof Fault)) return { worker, skipped: false, ...known, ...result };
    // It began a turn, or met a dialog, between our look and our command.
    const skipped = result.code === "agent_busy" || result.code === "agent_blocked";
    return { worker, skipped, ...known, fault: skipped ? undefined : result };
  });
}
