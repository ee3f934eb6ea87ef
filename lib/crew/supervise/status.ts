import type { Failure } from "../../agents/failure.ts";
import type { Limit } from "../../agents/limit.ts";
import { showsSeal } from "../../briefs/report-file.ts";
import { type Attempt, closeAttempt, deliveryOf, isInterrupted, markStarted } from "../../ledger/attempts.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { queuedFor } from "../../ledger/messages.ts";
import type { Worker } from "../../ledger/workers.ts";
import { subscriberOf } from "../../quota/account.ts";
import { recordBanner } from "../../quota/banner.ts";
import type { Fault } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { dialogText, isDisputed, type Observation } from "../observe/observe.ts";
import { awaitsReminder } from "../recover/reminder.ts";
import { showsTurn } from "../send/brief.ts";
import { obstacle } from "../send/preflight.ts";
import { type Activity, activityOf, type Outcome, outcomeOf, SETTLE_MS, STALL_MS } from "./outcome.ts";
import { type ExpectedReport, expectedBy, reportOf, type WrittenReport } from "./report.ts";

/** A worker, and what is expected of it. */
export interface Assignment {
  worker: Worker;
  attempt: Attempt | undefined;
  /** A report to wait for in place of the attempt's own. */
  expects?: ExpectedReport;
}

/** All that the core knows of a worker at one moment. The workflows and the board only translate it. */
export interface WorkerStatus extends Assignment {
  activity: Activity;
  outcome: Outcome;
  /** Undefined when the worker is gone. */
  observed: Observation | undefined;
  report: WrittenReport | undefined;
  /** Whether the attempt's brief has reached the worker. */
  delivery: DeliveryState | null;
  /** What keeps its queue from going out, other than a turn that is under way. */
  heldBy: Fault | undefined;
  dialog: string | undefined;
  limit: Limit | undefined;
  failure: Failure | undefined;
}

type DeliveryState = "confirmed" | "unconfirmed" | "held";

export function deliveryState(ledger: Ledger, attempt: Attempt | undefined): DeliveryState | null {
  if (!attempt) return null;
  const delivery = deliveryOf(ledger, attempt);
  if (delivery?.state === "confirmed" || attempt.started_at) return "confirmed";
  return delivery?.entered ? "unconfirmed" : "held";
}

export const isOver = ({ outcome }: WorkerStatus): boolean => outcome === "complete" || outcome === "settled";

export const needsLead = ({ outcome }: WorkerStatus): boolean =>
  outcome !== "working" && outcome !== "resting";

/** Remembers, from one look at a worker to the next, how long it has rested and its report has been quiet. */
export class StatusTracker {
  private rest: { since: number; screen: string } | undefined;
  private quiet: { since: number; modifiedAt: number } | undefined;
  private observed: Observation | undefined;
  private banner: string | undefined;
  private hasLooked = false;

  constructor(
    private readonly crew: Crew,
    private readonly clock: () => number,
  ) {}

  /** Takes in a new look, and stores the worker's state for later commands. */
  see({ worker, attempt }: Assignment, observed: Observation | undefined): void {
    const { ledger } = this.crew;
    const screen = digest(...(observed?.view.transcript ?? []));
    const disputed = observed && isDisputed(observed.status, observed.view);
    const isBusy =
      !observed || observed.view.background || (/working|blocked/.test(observed.status) && !disputed);
    // If an earlier command saw this same screen at rest, that time counts too. The cap makes this command
    // watch for a moment itself before it calls the worker stalled.
    const restedMs =
      !this.hasLooked && worker.state_screen === screen ? Date.now() - (worker.state_since ?? 0) : 0;
    if (isBusy) this.rest = undefined;
    else if (!this.rest || (this.rest.screen !== screen && (disputed || observed.status === "unknown"))) {
      this.rest = { since: this.clock() - Math.min(restedMs, STALL_MS - SETTLE_MS), screen };
    }
    this.observed = observed;
    this.hasLooked = true;

    const state = !observed ? "gone" : observed.status === "done" ? "idle" : observed.status;
    const state_screen = this.rest?.screen ?? null;
    if (state !== worker.state || state_screen !== worker.state_screen) {
      // If a prompt went out since the last stored state, the work began with that prompt and not with this look.
      const prompt = state === "working" && isBusy ? latestDelivery(ledger, worker) : undefined;
      const state_since = prompt?.entered && prompt.at > (worker.state_since ?? 0) ? prompt.at : Date.now();
      ledger.update("workers", worker, { state, state_screen, state_since });
    }
    if (attempt?.state !== "open" || attempt.started_at || !observed || observed.view.composer) return;
    const delivery = deliveryOf(ledger, attempt);
    if (delivery?.entered && showsTurn(observed, delivery)) markStarted(ledger, attempt);
  }

  /** The status by the last look and by the report as it is now. It closes an attempt that is over. */
  status<A extends Assignment>(assignment: A): A & WorkerStatus {
    const { crew, observed } = this;
    const { worker, attempt, expects = expectedBy(attempt) } = assignment;
    const now = this.clock();
    const report = reportOf(attempt, expects);
    if (report && report.modifiedAt !== this.quiet?.modifiedAt) {
      this.quiet = {
        since: now - Math.max(0, Date.now() - report.modifiedAt),
        modifiedAt: report.modifiedAt,
      };
    }
    const [queued] = queuedFor(crew.ledger, worker, 1);
    const delivery = deliveryState(crew.ledger, attempt);
    const activity = activityOf(observed);
    const owesReport = worker.workflow === "teamlead" || worker.workflow === "team";
    const outcome = outcomeOf({
      report,
      quietMs: now - (this.quiet?.since ?? now),
      sealOnScreen: Boolean(expects && observed && showsSeal(observed.view.transcript, expects.seal)),
      observed,
      restingMs: now - (this.rest?.since ?? now),
      owesReport,
      wasSent: !delivery || delivery === "confirmed",
      // A restored worker is idle until it has been reminded of its brief, and that is not the end of a turn.
      turnBegan: Boolean(attempt?.started_at) && !owesReport && !awaitsReminder(crew.ledger, attempt),
      wasInterrupted: attempt?.state === "open" && isInterrupted(crew.ledger, attempt),
      wasCompleted: attempt?.state === "completed",
    });
    if (outcome === "complete" || outcome === "settled") closeAttempt(crew.ledger, attempt, "completed");
    const limit = (activity === "out_of_quota" && observed?.view.limit) || undefined;
    if (limit && outcome === "out_of_quota" && limit.banner !== this.banner) {
      // Stored so that no plan, of any workflow, counts on this account before the reset.
      this.banner = limit.banner;
      recordBanner(crew.ledger, subscriberOf(crew, worker), limit);
    }
    const failure = activity === "failed" && observed?.view.failure;
    const waiting = delivery === "held" ? attempt : queued;
    return {
      ...assignment,
      activity,
      outcome,
      observed,
      report: report && { ...report, whole: report.whole || outcome === "complete" },
      delivery,
      heldBy:
        waiting && observed && observed.status !== "working"
          ? obstacle(observed, { line: waiting.line })
          : undefined,
      dialog: observed && activity === "blocked" ? dialogText(observed.view) : undefined,
      limit,
      // An authentication error can quote the key.
      failure: failure ? { ...failure, message: redact(failure.message) } : undefined,
    };
  }
}
