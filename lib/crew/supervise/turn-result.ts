import { continuesByItself } from "../../agents/continuation.ts";
import { lastReply } from "../../agents/reply.ts";
import { readScreen } from "../../agents/view.ts";
import { unlessPaneGone } from "../../herdr/request.ts";
import type { HerdrStatus } from "../../herdr/schemas.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { ErrorCode } from "../../util/error-codes.ts";
import { Fault } from "../../util/fault.ts";
import { writeWhole } from "../../util/files.ts";
import { plain, tail } from "../../util/text.ts";
import type { Crew } from "../crew.ts";
import { START_MS } from "../send/brief.ts";
import { adviceFor, type RemedyCommands, troubleOf } from "./advice.ts";
import type { Outcome } from "./outcome.ts";
import { isOver, type WorkerStatus } from "./status.ts";

// What dispatch and the tower say of a turn. In both, a turn is an answer even when it writes no file.

export const EXCERPT_CHARS = 4000;
export const HISTORY_LINES = 400;

/** For a list of turns: one that has begun is working until it has settled, and one that never began has stalled. */
export function asWorkingOrStalled<S extends WorkerStatus>(status: S): S {
  const { outcome, attempt } = status;
  if (outcome !== "resting" || !attempt || attempt.held) return status;
  if (attempt.started_at) return { ...status, outcome: "working" };
  return Date.now() - attempt.opened_at >= START_MS ? { ...status, outcome: "stalled" } : status;
}

/** The turn's trouble as an error, with the workflow's own commands in its `next`. */
export function turnError(status: WorkerStatus, commands: RemedyCommands): Fault | undefined {
  const { worker, attempt, observed, limit, heldBy, failure } = status;
  const trouble = troubleOf(status);
  if (!trouble) return undefined;
  const continues = Boolean(observed && continuesByItself(observed.view));
  const next = adviceFor(trouble, worker.pane_id, {
    ...commands,
    afterReset: continues ? `it goes on by itself, so ${commands.wait}` : undefined,
  });
  const error = (code: ErrorCode, what: string, details?: Fault["details"]): Fault =>
    new Fault(code, `${worker.name} ${what}`, { next, details });
  if (trouble === "held" && heldBy)
    return new Fault(heldBy.code, `${heldBy.message}; the text is held`, { next, details: heldBy.details });
  if (failure && trouble === failure.remedy)
    return error("turn_failed", `failed: ${failure.message}`, { remedy: failure.remedy });
  switch (trouble) {
    case "gone":
      return error("worker_gone", `is no longer running in pane ${worker.pane_id}`);
    case "out_of_quota": {
      const until = limit?.resets ? ` until ${limit.resets}` : "";
      return error(trouble, `is out of quota${until}`, { ...limit, continues });
    }
    case "blocked":
      return error(
        "agent_blocked",
        `shows the dialog in result_excerpt${attempt?.held ? ", and its brief is held" : ""}`,
      );
    case "unconfirmed":
      return error("delivery_unconfirmed", "was not seen to take the text");
    default:
      return error(
        "stalled",
        status.attempt?.interrupted_at
          ? "was interrupted by the user with `drover stop`. Go on only on their word"
          : "is at rest, and was never seen to start this turn",
      );
  }
}

/** The fields that every result about a turn has. */
export function turnFacts(status: WorkerStatus): {
  status: HerdrStatus;
  outcome: Outcome;
  delivery: WorkerStatus["delivery"];
  deliverable: string | null;
  result_excerpt: string | undefined;
} {
  const { outcome, delivery, report, dialog, limit, failure } = status;
  const live = status.observed?.status ?? "unknown";
  if (!isOver(status)) {
    const word = outcome === "working" ? outcome : live;
    const result_excerpt = dialog ?? limit?.banner ?? (outcome === "failed" ? failure?.message : undefined);
    return { status: word, outcome, delivery, deliverable: null, result_excerpt };
  }
  // A turn that is over is at rest, whatever its pane has gone on to show.
  const word = live === "idle" ? live : "done";
  return { status: word, outcome, delivery, deliverable: report?.path ?? null, result_excerpt: undefined };
}

/** Where a reply is kept whole when it is too long for `result_excerpt`: beside the turn's answer file. */
export function longReplyOf(attempt: Attempt | undefined): string | undefined {
  return attempt?.report?.replace(/\.md$/, "-chat.md");
}

export interface TurnReply {
  result_excerpt: string;
  reply_source?: "journal" | "screen";
  reply_file?: string;
}

/** The pane's text, and the reply that the lead should read. Undefined when the worker is gone. */
export async function readReply(
  crew: Crew,
  status: WorkerStatus,
  lines = HISTORY_LINES,
): Promise<{ pane: string; reply: TurnReply } | undefined> {
  const { observed, attempt } = status;
  const capture = observed && (await unlessPaneGone(crew.herdr.history(observed.pane.pane_id, lines)));
  if (!observed || capture === undefined) return undefined;
  const view = readScreen(capture, observed.profile.screen);
  const pane = view.lines.join("\n");
  const trouble = turnFacts(status).result_excerpt;
  // Until a turn has begun, the last reply answers the turn before it.
  if (trouble || !(attempt?.started_at || isOver(status)))
    return { pane, reply: { result_excerpt: tail(trouble ?? "", EXCERPT_CHARS) } };
  const exact = plain(observed.turn?.reply ?? "").trim();
  const text = exact || lastReply(view, attempt?.line);
  const reply_file = text.length > EXCERPT_CHARS ? longReplyOf(attempt) : undefined;
  if (reply_file) writeWhole(reply_file, `${text}\n`);
  return {
    pane,
    reply: {
      result_excerpt: tail(text, EXCERPT_CHARS),
      reply_source: exact ? "journal" : "screen",
      reply_file,
    },
  };
}
