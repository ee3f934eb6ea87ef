import { caught, Fault } from "../util/fault.ts";
import type { ExitCodes, Reply } from "./command.ts";

const EXITS: ExitCodes = { usage: 2, precondition: 1, invalid: 1, tool: 1 };

/** The command did its part, and the work is not where the lead asked for it to be. */
const NOT_THERE = 3;

/** For a program whose every answer is a JSON object with `ok`. A refusal is one such line on stderr. */
export const ENVELOPED = {
  exits: EXITS,
  describe: (fault: Fault): string => JSON.stringify({ ok: false, error: fault }),
};

export interface Envelope {
  ok: boolean;
  [field: string]: unknown;
}

export function answer(json: Envelope): Reply {
  return { json, exit: json.ok ? 0 : NOT_THERE };
}

/** For a probe, whose failure is its answer and so goes to stdout. */
export async function probe(run: () => Promise<Envelope>): Promise<Reply> {
  const found = await caught(run);
  const json = found instanceof Fault ? { ok: false, error: found } : found;
  return { json, exit: json.ok ? 0 : EXITS.precondition };
}
