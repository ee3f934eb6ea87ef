import { type Command, command, type Reply } from "../../cli/command.ts";
import type { Options, Values } from "../../cli/options.ts";
import type { ErrorCode } from "../../util/error-codes.ts";
import { caught, Fault } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { STEP_EXITS } from "../lead.ts";
import { type DriverContext, type DriverFlags, openDriver } from "./context.ts";

const EXIT_NOTE =
  "Exit 0: the verb did its job. 1: refused. 2: a tool failed. 3: a person, or a decision, is needed. 4: still working.\nEvery result has `state` and `next`, and is safe to repeat.";
const NEEDS_PERSON: Partial<Record<ErrorCode, string>> = {
  needs_permission: "needs_permission",
  agent_blocked: "blocked",
};

/** A failure is a result like any other, so that a lead has one document to read. */
function failed(fault: Fault, remarks: object = {}): Reply {
  const person = NEEDS_PERSON[fault.code];
  const json = {
    state: person ?? (fault.kind === "tool" ? "error" : "refused"),
    error: fault.code,
    message: redact(fault.message),
    ...fault.details,
    ...remarks,
    next: fault.next ?? "Repeat the command",
  };
  return { json, exit: person ? 3 : STEP_EXITS[fault.kind] };
}

/** A command of `teamlead.sh` that acts on tasks or on their workers. */
export function driverCommand<O extends Options>(
  name: string,
  summary: string,
  options: O,
  act: (driver: DriverContext, flags: Values<O>) => Promise<Reply>,
): Command {
  return command({
    name,
    summary,
    options,
    notes: EXIT_NOTE,
    exits: STEP_EXITS,
    refuse: failed,
    async run(flags) {
      const driver = openDriver(flags as unknown as DriverFlags);
      const result = await caught(() => act(driver, flags));
      return result instanceof Fault ? failed(result, driver.remarks) : result;
    },
  });
}

/** One verb of `teamlead.sh task`. */
export const verb: typeof driverCommand = (name, ...rest) => driverCommand(`task ${name}`, ...rest);
