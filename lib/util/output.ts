import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import { codeOf, type Fault } from "./fault.ts";
import { plain } from "./text.ts";

/** Jobs for the moment when the result has reached the caller. Each is given the command's fault, if any. */
export const afterPrinting: ((fault: Fault | undefined) => void)[] = [];

export function print(descriptor: 1 | 2, text: string): void {
  try {
    writeFileSync(descriptor, `${text}\n`);
  } catch (error) {
    // `| head` closes the pipe early.
    if (codeOf(error) !== "EPIPE") throw error;
  }
}

export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

export function warn(message: string): void {
  print(2, `${basename(process.execPath)}: ${plain(message)}`);
}
