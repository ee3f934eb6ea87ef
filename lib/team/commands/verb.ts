import { type Command, command, type Reply } from "../../cli/command.ts";
import { type Option, type Options, optional, text, toggle, type Values } from "../../cli/options.ts";
import { usageFault } from "../../cli/parse.ts";
import { type Fault, toFault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";

export const RUN: Option<string | undefined> = optional(
  text("DIR", "The run's folder, as spawn printed it. Without it: this pane's newest active run"),
);

export const misuse = (verbName: string, message: string): Fault => usageFault(selfLine(verbName), message);

/** A verb's result in both forms. */
export interface Answer {
  json: unknown;
  lines: string[];
  /** The gist, for a notification when the verb runs as a plugin action. */
  notice?: string;
  exit?: number;
  fault?: Fault;
}

interface Verb<O extends Options> extends Pick<Command<O>, "name" | "summary" | "notes" | "options"> {
  answer(values: Values<O> & { json?: boolean }): Promise<Answer>;
}

/** A command that prints text, or with `--json` one line of JSON, even for an error. */
export function verb<O extends Options>({ answer, options, ...described }: Verb<O>): Command {
  return command<Options>({
    ...described,
    options: { ...options, json: toggle("Print one line of JSON") },
    async run(values): Promise<Reply> {
      const { json, lines, exit, fault } = await answer(values as Values<O>).catch((error): Answer => {
        const failure = toFault(error);
        return { json: { ok: false, error: failure }, lines: [], fault: failure };
      });
      return { text: values.json ? JSON.stringify(json) : lines.join("\n"), exit, fault };
    },
  });
}
