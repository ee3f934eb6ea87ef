import { continuesByItself } from "../agents/continuation.ts";
import { lastReply } from "../agents/reply.ts";
import { excerpt } from "../agents/rows.ts";
import { readScreen } from "../agents/view.ts";
import { Fault } from "../cli/fault.ts";
import { tail } from "../cli/text.ts";
import { unlessPaneGone } from "../herdr/request.ts";
import type { HerdrStatus } from "../herdr/schemas.ts";
import type { Attempt } from "../ledger/attempts.ts";
import { deliveryOf } from "../ledger/deliveries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Crew } from "./crew.ts";
import { goneFault } from "./look.ts";
import { obstacle } from "./obstacle.ts";
import type { Standing } from "./tracker.ts";
import { isOver } from "./turn-wait.ts";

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
export function statusOfTurn(standing: Standing): HerdrStatus {
  const status = standing.sight?.status ?? "unknown";
  if (isOver(standing)) return status === "idle" ? "idle" : "done";
  return standing.outcome === "working" ? "working" : status;
}

function undelivered(
  { worker, sight, attempt }: Standing,
  ledger: Ledger,
  remedies: Remedies,
): Fault | undefined {
  const state = deliveryState(ledger, attempt);
  if (state === "unconfirmed") {
    return new Fault("delivery_unconfirmed", `Nothing shows that ${worker.name} took the text`, {
      next: `Look at pane ${worker.pane_id}. Only if the text never arrived: ${remedies.resend}`,
    });
  }
  const reason = state === "held" && sight && obstacle(sight, { line: attempt?.line });
  // A worker in mid-turn gets its text when the turn ends, with nobody's help.
  if (!reason || sight.status === "working") return undefined;
  return new Fault(reason.code, `${reason.message}; the text is held`, {
    next: `Once a person has put pane ${worker.pane_id} right, this sends it: ${remedies.wait}`,
    details: reason.details,
  });
}

/** What has gone wrong with a turn, if anything. */
export function troubleWith(ledger: Ledger, standing: Standing, remedies: Remedies): Fault | undefined {
  const { worker, outcome, sight, attempt } = standing;
  const { name, pane_id } = worker;
  if (isOver(standing)) return undefined;
  if (!sight) return new Fault("worker_gone", goneFault(worker).message, { next: remedies.replace });
  if (outcome === "out_of_quota") {
    const { banner, resets } = sight.view.limit ?? {};
    const continues = continuesByItself(sight.view);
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
export function deliverableOf(standing: Standing): string | null {
  return (isOver(standing) && standing.file && standing.report?.path) || null;
}

/** What keeps a worker from going on, in its CLI's own words. */
export function hindranceOf({ outcome, sight }: Standing): string | undefined {
  if (outcome === "blocked" && sight) return sight.view.dialog ?? excerpt(sight.view.lines);
  return outcome === "out_of_quota" ? sight?.view.limit?.banner : undefined;
}

/** What dispatch and the tower both say of a turn in a list. */
export function factsOfTurn(ledger: Ledger, standing: Standing): Record<string, unknown> {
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
  standing: Standing,
  lines = HISTORY_LINES,
): Promise<{ text: string; excerpt: string } | undefined> {
  const { sight, attempt } = standing;
  const capture = sight && (await unlessPaneGone(crew.herdr.history(sight.pane.pane_id, lines)));
  if (!sight || capture === undefined) return undefined;
  const view = readScreen(capture, sight.profile.screen);
  // Until a turn has begun, the last reply answers the one before it.
  const reply =
    attempt?.started_at || isOver(standing) ? lastReply(view, sight.profile.screen, attempt?.line) : "";
  return { text: view.lines.join("\n"), excerpt: tail(hindranceOf(standing) ?? reply, EXCERPT_CHARS) };
}
