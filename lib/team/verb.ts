import { type Command, command, type Reply } from "../cli/command.ts";
import { type Option, type Options, optional, text, toggle, type Values } from "../cli/options.ts";
import { usageFault } from "../cli/parse.ts";
import type { Launched } from "../crew/mod.ts";
import { aligned } from "../util/columns.ts";
import { type Fault, type FaultRecord, toFault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { oneLine } from "../util/text.ts";
import type { Mail } from "./god.ts";
import type { Finding } from "./triage.ts";

const QUOTED = ["dialog", "composer", "screen", "output", "changes"];

/** A worker's words, set off so that they cannot pass for ours. */
function quoted(text: string): string[] {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => `  | ${line}`.trimEnd());
}

/** The screen or output that a fault or a finding carries. */
export function evidence(record: object): string[] {
  return Object.entries(record).flatMap(([key, value]) =>
    QUOTED.includes(key) && typeof value === "string" && value ? quoted(value) : [],
  );
}

export function faultLines(subject: string, fault: FaultRecord): string[] {
  return [
    `${subject}: ${fault.message} [${fault.code}]`,
    ...evidence(fault),
    ...(fault.next ? [`  next: ${fault.next}`] : []),
  ];
}

export const whyQueued = ({ message }: FaultRecord): string => message.replace(/, so nothing was sent$/, "");

export function triageLines(findings: Finding[]): string[] {
  return findings.flatMap((finding) => [
    `${finding.code}: ${finding.message}`,
    ...evidence(finding),
    `  next: ${finding.next}`,
  ]);
}

export function mailLines(mail: Mail[], more: number): string[] {
  const lines = mail.flatMap(({ from, text }) =>
    text.includes("\n") ? [`message from ${from}:`, ...quoted(text)] : `message from ${from}: ${text}`,
  );
  return more > 0 ? [...lines, `${more} more messages wait; inbox prints them`] : lines;
}

/** Aligned columns, with a dash for an empty cell. */
export function table(rows: (string | null | undefined)[][]): string[] {
  return aligned(rows.map((row) => row.map((cell) => oneLine(cell ?? "") || "-")));
}

/** What each kind of agent may do unasked, and how to widen that. */
export function postureLines(workers: { agent: string; posture?: Launched["posture"] }[]): string[] {
  const said = new Set(workers.flatMap(({ agent, posture }) => (posture ? `${agent}: ${posture.says}` : [])));
  const trust = workers.find(({ posture }) => posture?.trust)?.posture?.trust;
  return trust ? [...said, `On the user's word, later launches run unattended after: ${trust}`] : [...said];
}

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
