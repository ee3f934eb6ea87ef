import type { Fault, FaultKind } from "../util/fault.ts";
import type { Options, Values } from "./options.ts";

export type ExitCodes = Record<FaultKind, number>;

/** What a command hands back to be printed. With `fault`, the document is printed and so is the error. */
export interface Reply {
  json?: unknown;
  text?: string;
  exit?: number;
  fault?: Fault;
}

export interface Command<O extends Options = Options> {
  /** The verb, or verbs joined by a space. Empty for an executable that does one thing. */
  name: string;
  summary: string;
  options: O;
  /** Exit codes and anything else that help should add. */
  notes?: string;
  exits?: ExitCodes;
  hidden?: boolean;
  run(values: Values<O>): Reply | Promise<Reply>;
  /** Turns a bad command line, or a fault that `run` throws, into this command's own kind of result. */
  refuse?(fault: Fault): Reply;
}

export interface Program {
  name: string;
  summary: string;
  commands: Command[];
  /** The verb that runs when none is given. */
  defaultVerb?: string;
  exits: ExitCodes;
  /** Formats a fault for stderr, for an executable that documents something other than a line of text. */
  describe?(fault: Fault): string;
}

export function command<O extends Options>(definition: Command<O>): Command {
  return definition;
}

/** An executable with no verbs. */
export function script<O extends Options>(definition: Command<O> & { exits: ExitCodes }): Program {
  const { name, summary, exits } = definition;
  return { name, summary, exits, commands: [{ ...definition, name: "" }] };
}
