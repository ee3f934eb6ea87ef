import { unspaced } from "../../util/text.ts";
import { classifyError, NO_ERROR, type TurnError } from "../failure.ts";
import type { JournalEvent, Tokens } from "./journal.ts";

/** What a journal says has happened since the CLI received one prompt. Later turns count too, as on the screen. */
export interface JournalTurn extends TurnError {
  /**
   * Only the screen can show that a CLI is at rest. Some log nothing when a person interrupts them, and so
   * stay `running`. Others log an end and then go on, after a retry or a hook.
   */
  state: "queued" | "running" | "ended" | "interrupted";
  /** The model's last message, whole and exact. */
  reply: string;
  /** The number of running background tasks, by group. */
  background: Record<string, number>;
  tokens: Tokens;
  /** The ids of the messages that `reply` and the last count of tokens came from. */
  last: { text?: string; counted?: { message?: string; tokens: Tokens } };
}

const NO_TOKENS: Tokens = { input: 0, output: 0, costUsd: null };

function addTokens(total: Tokens, added: Tokens, replaced = NO_TOKENS): Tokens {
  return {
    input: total.input + added.input - replaced.input,
    output: total.output + added.output - replaced.output,
    costUsd:
      added.costUsd === null ? total.costUsd : (total.costUsd ?? 0) + added.costUsd - (replaced.costUsd ?? 0),
  };
}

export const subtractTokens = (total: Tokens, part: Tokens): Tokens => addTokens(NO_TOKENS, total, part);

const isPrompt = (event: JournalEvent, line: string): event is JournalEvent & { type: "prompt" } =>
  event.type === "prompt" && unspaced(event.text) === unspaced(line);

function applyToBegun(turn: JournalTurn, event: JournalEvent): JournalTurn {
  const running: JournalTurn = { ...turn, ...NO_ERROR, state: "running", reply: "" };
  switch (event.type) {
    case "prompt":
      return event.queued ? turn : running;
    case "step":
      return running;
    case "text":
      return event.message !== undefined && event.message === turn.last.text
        ? { ...turn, reply: turn.reply + event.text }
        : { ...running, reply: event.text, last: { ...turn.last, text: event.message } };
    case "end":
      if (event.error !== undefined) return { ...turn, ...classifyError(event.error), state: "ended" };
      return event.interrupted ? { ...turn, ...NO_ERROR, state: "interrupted" } : { ...turn, state: "ended" };
    case "background":
      return { ...turn, background: { ...turn.background, [event.group]: event.running } };
    case "tokens": {
      const { counted } = turn.last;
      const isRecount = event.message !== undefined && event.message === counted?.message;
      const tokens = addTokens(turn.tokens, event.tokens, isRecount ? counted?.tokens : undefined);
      return { ...turn, tokens, last: { ...turn.last, counted: event } };
    }
  }
}

/** Applies one event. The turn is undefined until `line` has been received, and earlier events are ignored. */
export function applyEvent(
  turn: JournalTurn | undefined,
  event: JournalEvent,
  line: string,
): JournalTurn | undefined {
  if (turn && turn.state !== "queued") return applyToBegun(turn, event);
  if (!isPrompt(event, line)) return turn;
  const state = event.queued ? "queued" : "running";
  return { ...NO_ERROR, state, reply: "", background: {}, tokens: NO_TOKENS, last: {} };
}

export function hasBackgroundWork({ background }: JournalTurn): boolean {
  return Object.values(background).some((running) => running > 0);
}
