import { freeze } from "../../briefs/freeze.ts";
import { newAfter } from "../../briefs/report-file.ts";
import {
  type Attempt,
  deliveryOf,
  keyOfAttempt,
  latestAttempt,
  markStarted,
  openAttempt,
} from "../../ledger/attempts.ts";
import type { Delivery } from "../../ledger/deliveries.ts";
import type { Fields } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { digest, unspaced } from "../../util/text.ts";
import { scaled } from "../../util/time-scale.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { type Observation, observe } from "../observe/observe.ts";
import { reportOf } from "../supervise/report.ts";
import { type ClearOptions, clearContext } from "./clear.ts";
import { deliver, type SendRequest } from "./deliver.ts";
import { obstacle, readyToType, withPaneLock } from "./preflight.ts";

export interface Brief {
  content: string;
  /** The file in which the content is saved, never to change. `line` is what is typed, and names that file. */
  path: string;
  line: string;
  report?: string;
  seal?: string;
  task?: string;
  role?: string;
  stage?: string;
  branch?: string;
}

export interface BriefOptions extends Omit<SendRequest, "line" | "key" | "arrived"> {
  clear?: ClearOptions;
  startMs?: number;
}

export interface BriefResult {
  attempt: Attempt;
  delivery: Delivery;
  /** An earlier run had already sent this brief. */
  repeated: boolean;
}

export const START_MS = scaled(15_000);

/** Finds an earlier try at this same brief: the worker's latest attempt, if it is still open or has its report. */
export function sameAttempt(crew: Crew, worker: Worker, brief: Brief): Attempt | undefined {
  const latest = latestAttempt(crew.ledger, worker);
  if (latest?.content !== digest(brief.content)) return undefined;
  return latest.state === "open" || (latest.state === "completed" && reportOf(latest)) ? latest : undefined;
}

export function recordBrief(crew: Crew, worker: Worker, brief: Brief, flags: Fields<Attempt>): Attempt {
  const { content, path, ...fields } = brief;
  freeze(path, content);
  return openAttempt(crew.ledger, worker, {
    ...fields,
    brief: path,
    content: digest(content),
    report_after: newAfter(brief.report),
    ...flags,
  });
}

/** Whether a turn has begun with this delivery: it is running, the journal has its end, or the transcript goes on after our line. */
export function showsTurn({ status, view, profile, turn }: Observation, { line, state }: Delivery): boolean {
  if (status === "working" || turn?.state === "ended") return true;
  // A dialog is no proof that the text arrived. It may be one that came up in its place.
  if (status === "blocked") return state === "confirmed";
  if (view.composer === null) return false;
  const spoken = view.transcript.filter((row) => !profile.screen?.chrome?.test(row));
  return !view.fresh && !unspaced(spoken.join("")).endsWith(unspaced(line).slice(-40));
}

/** Types an attempt's line and waits for its turn to begin. The caller must hold the pane's lock. */
export async function deliverBrief(
  crew: Crew,
  worker: Worker,
  attempt: Attempt,
  options: BriefOptions,
  ready?: Observation,
): Promise<Delivery> {
  const { line } = attempt;
  const arrived = (): boolean => reportOf(attempt) !== undefined;
  const delivery = await deliver(
    crew,
    worker,
    { ...options, line, key: keyOfAttempt(attempt), arrived },
    ready,
  );
  if (delivery.state !== "confirmed" || attempt.started_at) return delivery;
  const hasBegun = async (): Promise<boolean> => {
    const observed = await observe(crew, worker);
    return !observed || showsTurn(observed, delivery);
  };
  const began =
    !delivery.checked || (await until(options.startMs ?? START_MS, () => arrived() || hasBegun()));
  if (began) markStarted(crew.ledger, attempt);
  return delivery;
}

/** Clears the worker if asked, and hands it the brief. Safe to kill and repeat. */
export function briefWorker(
  crew: Crew,
  worker: Worker,
  brief: Brief,
  options: BriefOptions,
): Promise<BriefResult> {
  return withPaneLock(worker, async () => {
    const { ledger } = crew;
    const earlier = sameAttempt(crew, worker, brief);
    const tried = earlier && deliveryOf(ledger, earlier);
    const repeated = Boolean(tried?.entered) && !options.resend;
    if (earlier && tried && !options.resend) {
      return { attempt: earlier, delivery: await deliverBrief(crew, worker, earlier, options), repeated };
    }
    const { clear } = options;
    let observed = await readyToType(crew, worker, { ...options, line: clear ? undefined : brief.line });
    if (clear) observed = await clearContext(crew, observed, clear);
    const fault = obstacle(observed, { ...options, line: brief.line });
    if (fault) throw fault;
    const attempt = recordBrief(crew, worker, brief, { cleared: Number(Boolean(clear)) });
    return { attempt, delivery: await deliverBrief(crew, worker, attempt, options, observed), repeated };
  });
}
