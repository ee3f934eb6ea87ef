import * as v from "valibot";
import { count, defaulted, duration, type Option, optional, toggle } from "../cli/options.ts";
import { HISTORY_LINES } from "../crew/mod.ts";
import { CWD, TIMEOUT } from "../verbs/flags.ts";

/** The nearest name that Herdr takes; empty when nothing of `typed` is left. */
export function toName(typed: string): string {
  const kept = typed
    .trim()
    .toLowerCase()
    .replace(/\s+/g, "-")
    .replace(/[^a-z0-9_-]/g, "");
  return kept.replace(/^(?=[^a-z])/, "w").slice(0, 32);
}

export function jobName(help: string): Option<string> {
  const schema = v.pipe(
    v.string(),
    v.transform(toName),
    v.nonEmpty("a name needs letters from a to z or digits"),
  );
  return { help, value: "NAME", schema };
}

export const TARGET = {
  name: jobName("The job"),
  "take-over": toggle("Make this pane the captain of that job, and of all that its captain leads"),
};

export const COMMON = {
  cwd: CWD,
  timeout: TIMEOUT,
  "start-timeout": optional(duration("ms", "How long a new agent may take to start (30s at first)")),
  lines: defaulted(count("How many rows of the pane to keep in result.md"), String(HISTORY_LINES)),
};
