import type { Limit } from "../../agents/limit.ts";
import { inspectReport, type ReportFile, showsSeal } from "../../briefs/report-file.ts";
import { type Attempt, attemptById, closeAttempt } from "../../ledger/attempts.ts";
import { deliveryOf, latestDelivery } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { subscriberOf } from "../../quota/account.ts";
import { recordBanner } from "../../quota/banner.ts";
import { digest } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { isDisputed, type Observation } from "../observe/observe.ts";
import { showsTurn } from "../send/brief.ts";
import { judge, type Outcome, SETTLE_MS, STALL_MS } from "./outcome.ts";

/** A worker, and what is expected of it. */
export interface Subject {
  worker: Worker;
  attempt: Attempt | undefined;
  report?: { path: string; seal: string };
  /** False where a settled turn is an answer too. */
  owesReport: boolean;
}

export interface WorkerStatus extends Subject {
  outcome: Outcome;
  /** Undefined when the worker is gone, or when its report made a look needless. */
  observed: Observation | undefined;
  file: ReportFile | undefined;
}

export function subjectOf(worker: Worker, attempt: Attempt | undefined, owesReport: boolean): Subject {
  const report = attempt?.report && attempt.seal ? { path: attempt.report, seal: attempt.seal } : undefined;
  return { worker, attempt, report, owesReport };
}

/** Follows one subject from look to look, and keeps the ledger up to date with it. */
export class Tracker {
  private rest: { since: number; screen: string } | undefined;
  private blockedSince: number | undefined;
  private quiet: { since: number; modifiedAt: number } | undefined;
  private observed: Observation | undefined;
  private banner: string | undefined;
  private hasLooked = false;

  constructor(
    private readonly crew: Crew,
    readonly subject: Subject,
    private readonly clock: () => number,
  ) {}

  see(observed: Observation | undefined): void {
    const now = this.clock();
    const { worker, attempt } = this.subject;
    const screen = digest(...(observed?.view.transcript ?? []));
    const disputed = observed && isDisputed(observed.status, observed.view);
    const isBusy =
      !observed || observed.view.background || (/working|blocked/.test(observed.status) && !disputed);
    // A rest that an earlier command saw goes on counting, but never spares us a look of our own.
    const inherited =
      !this.hasLooked && worker.state_screen === screen ? Date.now() - (worker.state_since ?? 0) : 0;
    if (isBusy) this.rest = undefined;
    else if (!this.rest || (this.rest.screen !== screen && (disputed || observed.status === "unknown"))) {
      this.rest = { since: now - Math.min(inherited, STALL_MS - SETTLE_MS), screen };
    }
    this.blockedSince = observed?.status === "blocked" ? (this.blockedSince ?? now) : undefined;
    this.observed = observed;
    this.hasLooked = true;

    const state = !observed ? "gone" : observed.status === "done" ? "idle" : observed.status;
    const state_screen = this.rest?.screen ?? null;
    if (state !== worker.state || state_screen !== worker.state_screen) {
      const state_since = (state === "working" && isBusy && this.unseenPromptAt()) || Date.now();
      this.crew.ledger.update("workers", worker, { state, state_screen, state_since });
    }
    const awaitsStart =
      attempt?.state === "open" && !attempt.started_at && deliveryOf(this.crew.ledger, attempt)?.entered;
    if (awaitsStart && observed && showsTurn(observed, attempt.line) && !observed.view.composer) {
      this.crew.ledger.update("attempts", attempt, { started_at: Date.now() });
    }
  }

  /** A turn that nobody saw begin began with its prompt, not with this look. */
  private unseenPromptAt(): number | undefined {
    const { worker } = this.subject;
    const delivery = latestDelivery(this.crew.ledger, worker);
    return delivery?.entered && delivery.at > (worker.state_since ?? 0) ? delivery.at : undefined;
  }

  standing(): WorkerStatus {
    const { observed, subject } = this;
    const { attempt, report, owesReport } = subject;
    const now = this.clock();
    // Any command may have sent a held brief meanwhile.
    if (attempt?.held) Object.assign(attempt, attemptById(this.crew.ledger, attempt.id));
    const file =
      report && !attempt?.held ? inspectReport(report.path, report.seal, attempt?.report_after) : undefined;
    if (file && file.modifiedAt !== this.quiet?.modifiedAt) {
      this.quiet = { since: now - Math.max(0, Date.now() - file.modifiedAt), modifiedAt: file.modifiedAt };
    }
    const judged = judge({
      report: file,
      quietMs: now - (this.quiet?.since ?? now),
      sealOnScreen: Boolean(report && observed && showsSeal(observed.view.transcript, report.seal)),
      seen: observed,
      restingMs: now - (this.rest?.since ?? now),
      blockedMs: now - (this.blockedSince ?? now),
      owesReport,
      turnBegan: Boolean(attempt?.started_at),
    });
    const wasOver = attempt?.state === "completed" && !owesReport && judged !== "complete";
    const outcome = wasOver ? "settled" : judged;
    if (outcome === "out_of_quota" && observed?.view.limit) this.noteLimit(observed.view.limit);
    if (attempt?.state === "open" && (outcome === "complete" || outcome === "settled"))
      closeAttempt(this.crew.ledger, attempt, "completed");
    return { ...subject, outcome, observed, file };
  }

  /** So that no plan, of any workflow, counts on this account before the reset. */
  private noteLimit(limit: Limit): void {
    if (limit.banner === this.banner) return;
    this.banner = limit.banner;
    recordBanner(this.crew.ledger, subscriberOf(this.crew, this.subject.worker), limit);
  }
}
