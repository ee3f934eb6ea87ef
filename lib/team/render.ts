import type { Launched } from "../crew/mod.ts";
import { aligned } from "../util/columns.ts";
import type { FaultRecord } from "../util/fault.ts";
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
