import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeWhole } from "../../util/files.ts";
import { readJson } from "../../util/input.ts";
import { toJson } from "../../util/output.ts";

const RunSchema = v.object({
  /** The checkout whose repository has the commit. */
  checkout: v.string(),
  sha: v.string(),
  checks: v.array(v.string()),
  timeoutMs: v.number(),
  /** How many runners have begun it. More than one means that one died. */
  starts: v.number(),
  /** `broken`: the checks could not be run, which says nothing about the commit. */
  result: v.optional(v.object({ state: v.picklist(["passed", "failed", "broken"]), reason: v.string() })),
});

export type CheckRun = v.InferOutput<typeof RunSchema>;

export const logIn = (folder: string): string => join(folder, "log");
/** The runner holds it for as long as it lives. */
export const lockOf = (folder: string): string => `the checks in ${folder}`;

export function readRun(folder: string): CheckRun | undefined {
  const path = join(folder, "run.json");
  return existsSync(path)
    ? readJson(path, RunSchema, { what: "record of checks", code: "state_error" })
    : undefined;
}

/** The caller holds the run's lock. */
export function writeRun(folder: string, run: CheckRun): void {
  writeWhole(join(folder, "run.json"), toJson(run));
}
