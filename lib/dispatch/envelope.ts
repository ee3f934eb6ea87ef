import type { ExitCodes, Reply } from "../cli/command.ts";
import { caught, Fault } from "../cli/fault.ts";

export const EXITS: ExitCodes = { usage: 2, precondition: 1, invalid: 1, tool: 1 };

/** The command did its part, and the job is not where the captain asked for it to be. */
const NOT_SETTLED = 3;

export interface Envelope {
  ok: boolean;
}

export function describe(fault: Fault): string {
  return JSON.stringify({ ok: false, error: fault });
}

export function answering<V>(run: (values: V) => Promise<Envelope>): (values: V) => Promise<Reply> {
  return async (values) => {
    const json = await run(values);
    return { json, exit: json.ok ? 0 : NOT_SETTLED };
  };
}

/** For a probe, whose failure is its answer and so goes to stdout. */
export function probing<V>(run: (values: V) => Promise<Envelope>): (values: V) => Promise<Reply> {
  return async (values) => {
    const found = await caught(() => run(values));
    const json = found instanceof Fault ? { ok: false, error: found } : found;
    return { json, exit: json.ok ? 0 : EXITS.precondition };
  };
}
