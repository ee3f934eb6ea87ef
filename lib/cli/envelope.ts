import { caught, Fault } from "../util/fault.ts";
import type { ExitCodes, Reply } from "./command.ts";

const EXITS: ExitCodes = { usage: 2, precondition: 1, invalid: 1, tool: 1 };

/** Exit 3: the command itself worked, but the worker has not done what was asked, or not yet. */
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

/** For a diagnostic verb such as `doctor`. A failure is what it was asked about, so that goes to stdout too. */
export async function probe(run: () => Promise<Envelope>): Promise<Reply> {
  const found = await caught(run);
  const json = found instanceof Fault ? { ok: false, error: found } : found;
  return { json, exit: json.ok ? 0 : EXITS.precondition };
}
