import { version } from "../../package.json";
import { caught, Fault, toFault } from "../util/fault.ts";
import { afterPrinting, print, toJson } from "../util/output.ts";
import { redact } from "../util/redact.ts";
import { plain } from "../util/text.ts";
import { TIME_SCALE } from "../util/time-scale.ts";
import type { Program, Reply } from "./command.ts";
import { helpFor } from "./help.ts";
import { matching } from "./options.ts";
import { fromEnv, parseValues, type Selection, selectCommand, titleOf, usageFault } from "./parse.ts";

const FACTOR = matching("N", /^(?:1|0\.\d*[1-9]\d*)$/, "a number above 0 and at most 1", "Shortens timers");

async function run(program: Program, { command, rest, asks }: Selection): Promise<Reply> {
  if (asks) return { text: asks === "help" ? helpFor(program, command) : `${program.name} ${version}` };
  if (!command) {
    const verbs = program.commands.flatMap(({ name, hidden }) => (hidden ? [] : [name])).join(", ");
    const got = rest.length > 0 ? `No verb in "${rest.join(" ")}"` : "No verb given";
    throw usageFault(program.name, `${got}; the verbs are ${verbs}`);
  }
  fromEnv(program.name, TIME_SCALE, FACTOR);
  return await command.run(parseValues(titleOf(program, command), command.options, rest));
}

function describe(program: Program, fault: Fault): string {
  const next = fault.next ? `\nnext: ${fault.next}` : "";
  return program.describe?.(fault) ?? `${program.name}: ${fault.message} [${fault.code}]${next}`;
}

/** The entry point of every executable: parse, run, render, exit. */
export async function main(program: Program): Promise<never> {
  const selection = selectCommand(program, process.argv.slice(2));
  const reply = await run(program, selection).catch((error): Reply => {
    const fault = toFault(error);
    return selection.command?.refuse?.(fault) ?? { fault };
  });
  const document = reply.text ?? (reply.json === undefined ? "" : toJson(reply.json));
  const exits = selection.command?.exits ?? program.exits;
  const unheard = await caught(async () => document && print(1, plain(document)));
  const fault = unheard instanceof Fault ? unheard : reply.fault;
  if (fault) print(2, plain(redact(describe(program, fault))));
  // The result could not be printed. The `afterPrinting` jobs are skipped, so running it again counts as a repeat.
  if (unheard instanceof Fault) process.exit(exits.tool);
  // A failure in this bookkeeping is ignored, because the result has already been printed.
  for (const job of afterPrinting) await caught(async () => job(fault));
  process.exit(reply.exit ?? (reply.fault ? exits[reply.fault.kind] : 0));
}
