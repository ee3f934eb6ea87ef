import type { Line } from "../board/line.ts";
import { type Command, command, type ExitCodes } from "../cli/command.ts";
import { type Options, toggle, type Values } from "../cli/options.ts";
import { caught, Fault } from "../util/fault.ts";
import { redact } from "../util/redact.ts";
import { printLines } from "./print.ts";

export const EXITS: ExitCodes = { usage: 2, precondition: 1, invalid: 1, tool: 1 };

/** What a verb has to say, for a program and for a person. */
export interface Answer {
  json: object;
  lines: Line[];
  exit?: number;
}

interface Verb<O extends Options> {
  name: string;
  summary: string;
  options: O;
  notes?: string;
  answer(values: Values<O> & { json: boolean }): Promise<Answer>;
}

/** A verb of `drover`: it prints for people, or one JSON document with `--json`. */
export function verb<O extends Options>({ answer, options, ...described }: Verb<O>): Command {
  return command<Options>({
    ...described,
    options: { ...options, json: toggle("Print one JSON document") },
    async run(values) {
      const result = await caught(() => answer(values as Values<O> & { json: boolean }));
      if (result instanceof Fault) {
        const error = { ...result.toJSON(), message: redact(result.message) };
        return values.json ? { json: { ok: false, error }, exit: EXITS[result.kind] } : { fault: result };
      }
      const { json, lines, exit = 0 } = result;
      if (values.json) return { json: { ok: exit === 0, ...json }, exit };
      printLines(lines);
      return { exit };
    },
  });
}
