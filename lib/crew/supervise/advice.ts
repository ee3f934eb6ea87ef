import { continuesByItself } from "../../agents/continuation.ts";
import { lastReply } from "../../agents/reply.ts";
import { excerpt } from "../../agents/rows.ts";
import { readScreen } from "../../agents/view.ts";
import { unlessPaneGone } from "../../herdr/request.ts";
import type { HerdrStatus } from "../../herdr/schemas.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import { deliveryOf } from "../../ledger/deliveries.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { tail } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { goneFault } from "../observe/observe.ts";
import { obstacle } from "../send/preflight.ts";
import { isOver } from "./follow.ts";
import type { WorkerStatus } from "./status.ts";

export const EXCERPT_CHARS = 4000;
export const HISTORY_LINES = 400;

/** The workflow's own commands for going on with a turn. */
export interface Remedies {
  wait: string;
  resend: string;
  /** Tells a worker to go on. */
  nudge: string;
  replace: string;
}

export function deliveryState(
  ledger: Ledger,
  attempt: Attempt | undefined,
): "confirmed" | "unconfirmed" | "held" | null {
  if (!attempt) return null;
  const delivery = deliveryOf(ledger, attempt);
  if (delivery?.state === "confirmed" || attempt.started_at) return "confirmed";
  return delivery?.entered ? "unconfirmed" : "held";
}

/** In Herdr's words. A turn that is over is at rest, whatever its pane has gone on to show. */
export function statusOfTurn(standing: WorkerStatus): HerdrStatus {
  const status = standing.observed?.status ?? "unknown";
  if (isOver(standing)) return status === "idle" ? "idle" : "done";
  return standing.outcome === "working" ? "working" : status;
}

function undelivered(
  { worker, observed, attempt }: WorkerStatus,
  ledger: Ledger,
  remedies: Remedies,
): Fault | undefined {
  const state = deliveryState(ledger, attempt);
  if (state === "unconfirmed") {
    return new Fault("delivery_unconfirmed", `Nothing shows that ${worker.name} took the text`, {
      next: `Look at pane ${worker.pane_id}. Only if the text never arrived: ${remedies.resend}`,
    });
  }
  const reason = state === "held" && observed && obstacle(observed, { line: attempt?.line });
  // A worker in mid-turn gets its text when the turn ends, with nobody's help.
  if (!reason || observed.status === "working") return undefined;
  return new Fault(reason.code, `${reason.message}; the text is held`, {
    next: `Once a person has put pane ${worker.pane_id} right, this sends it: ${remedies.wait}`,
    details: reason.details,
  });
}

/** What has gone wrong with a turn, if anything. */
export function troubleWith(ledger: Ledger, standing: WorkerStatus, remedies: Remedies): Fault | undefined {
  const { worker, outcome, observed, attempt } = standing;
  const { name, pane_id } = worker;
  if (isOver(standing)) return undefined;
  if (!observed) return new Fault("worker_gone", goneFault(worker).message, { next: remedies.replace });
  if (outcome === "out_of_quota") {
    const { banner, resets } = observed.view.limit ?? {};
    const continues = continuesByItself(observed.view);
    const later = continues ? "It goes on by itself at the reset" : `After the reset: ${remedies.nudge}`;
    return new Fault("out_of_quota", `${name} is out of quota${resets ? ` until ${resets}` : ""}`, {
      next: `${later}. Or give the work to another kind: ${remedies.replace}`,
      details: { resets, banner, continues },
    });
  }
  if (outcome === "blocked") {
    return new Fault(
      "agent_blocked",
      `${name} shows a dialog${attempt?.held ? ", and its brief is held" : ""}`,
      {
        next: `Show result_excerpt to a person, who answers it in pane ${pane_id}. Then: ${remedies.wait}`,
      },
    );
  }
  const stalled = new Fault("stalled", `${name} is at rest, and was never seen to start this turn`, {
    next: `Once: ${remedies.nudge}. If that fails too: ${remedies.replace}`,
  });
  return undelivered(standing, ledger, remedies) ?? (outcome === "stalled" ? stalled : undefined);
}

/** The answer file, once the turn is over. Before that it may be half written. */
export function deliverableOf(standing: WorkerStatus): string | null {
  return (isOver(standing) && standing.file && standing.report?.path) || null;
}

/** What keeps a worker from going on, in its CLI's own words. */
export function hindranceOf({ outcome, observed }: WorkerStatus): string | undefined {
  if (outcome === "blocked" && observed) return observed.view.dialog ?? excerpt(observed.view.lines);
  return outcome === "out_of_quota" ? observed?.view.limit?.banner : undefined;
}

/** What dispatch and the tower both say of a turn in a list. */
export function factsOfTurn(ledger: Ledger, standing: WorkerStatus): Record<string, unknown> {
  return {
    status: statusOfTurn(standing),
    outcome: standing.outcome,
    delivery: deliveryState(ledger, standing.attempt),
    deliverable: deliverableOf(standing),
    result_excerpt: hindranceOf(standing),
  };
}

/** The pane's text, and the part of it that the lead should read. Undefined when the worker is gone. */
export async function readPane(
  crew: Crew,
  standing: WorkerStatus,
  lines = HISTORY_LINES,
): Promise<{ text: string; excerpt: string } | undefined> {
  const { observed, attempt } = standing;
  const capture = observed && (await unlessPaneGone(crew.herdr.history(observed.pane.pane_id, lines)));
  if (!observed || capture === undefined) return undefined;
  const view = readScreen(capture, observed.profile.screen);
  // Until a turn has begun, the last reply answers the one before it.
  const reply =
    attempt?.started_at || isOver(standing) ? lastReply(view, observed.profile.screen, attempt?.line) : "";
  return { text: view.lines.join("\n"), excerpt: tail(hindranceOf(standing) ?? reply, EXCERPT_CHARS) };
}
