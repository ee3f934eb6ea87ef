import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { type Command, command } from "../cli/command.ts";
import { positional, text } from "../cli/options.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { caught, Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { readJson } from "../util/input.ts";
import { startProgram } from "../util/subprocess.ts";
import { until } from "../util/until.ts";
import { tryLock, withLock } from "./lock.ts";

/**
 * Slow work, such as a setup or a test suite, that runs once in a detached process. Commands start it and look
 * at it, so they can return or be killed meanwhile. Each job has a folder, which holds its record.
 */
export interface JobKind<Input, Output> {
  /** The hidden verb under which this same executable runs the job. */
  verb: string;
  input: v.GenericSchema<unknown, Input>;
  output: v.GenericSchema<unknown, Output>;
  run(input: Input, folder: string): Promise<Output>;
}

const FaultSchema = v.object({
  code: v.custom<ErrorCode>((code) => typeof code === "string"),
  message: v.string(),
  kind: v.picklist(["usage", "precondition", "invalid", "tool"]),
  next: v.optional(v.string()),
  details: v.record(v.string(), v.unknown()),
});

export interface JobRecord<Input, Output> {
  input: Input;
  /** How many processes have begun the job. More than one means that one died. */
  starts: number;
  output?: Output;
  fault?: v.InferOutput<typeof FaultSchema>;
}

/** A job that kills its process this often is given up. */
const MAX_STARTS = 2;
/** Longer than a command holds the lock to look. Whoever holds it for longer is running the job. */
const LOCK_PATIENCE_MS = 10_000;
/** How often a wait makes sure that the job's process is alive. */
const LIVENESS_MS = 3000;

const recordIn = (folder: string): string => join(folder, "job.json");
const lockOf = (folder: string): string => `the job in ${folder}`;

export function hasJobEnded(record: JobRecord<unknown, unknown> | undefined): boolean {
  return record?.output !== undefined || record?.fault !== undefined;
}

export function readJob<I, O>(kind: JobKind<I, O>, folder: string): JobRecord<I, O> | undefined {
  if (!existsSync(recordIn(folder))) return undefined;
  const schema = v.object({
    input: kind.input,
    starts: v.number(),
    output: v.optional(kind.output),
    fault: v.optional(FaultSchema),
  });
  return readJson(recordIn(folder), schema, { what: "record of a background job", code: "state_error" });
}

function writeJob(folder: string, record: JobRecord<unknown, unknown>): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeWhole(recordIn(folder), JSON.stringify(record));
}

/** Deletes a job's folder with its logs, after `first`. It throws if the job is running. */
export function deleteJob(folder: string, first: () => Promise<void>): Promise<void> {
  const remove = async (): Promise<void> => {
    await first();
    rmSync(folder, { recursive: true, force: true });
  };
  return withLock(lockOf(folder), remove, 0);
}

/** The next start runs the job again. */
export function forgetJob(folder: string): void {
  rmSync(recordIn(folder), { force: true });
}

/** Starts the job, unless it is running or has ended with this same input. */
export function startJob<I, O>(kind: JobKind<I, O>, folder: string, input: I): void {
  const release = tryLock(lockOf(folder));
  if (!release) return;
  try {
    const found = readJob(kind, folder);
    const record: JobRecord<I, O> =
      found && Bun.deepEquals(found.input, input) ? found : { input, starts: 0 };
    if (hasJobEnded(record)) return;
    if (record.starts >= MAX_STARTS) {
      const message = `The background process in "${folder}" died ${record.starts} times`;
      const next = "Find what ends it, such as a lack of memory, then repeat the command";
      writeJob(folder, { ...record, fault: { code: "job_died", kind: "tool", message, next, details: {} } });
      return;
    }
    if (record !== found) writeJob(folder, record);
  } finally {
    release();
  }
  startProgram(process.execPath, [kind.verb, folder], folder);
}

/** The job's output, once it has one. A fault is thrown once and forgotten, so that a repeat tries again. */
export function outputOf<I, O>(kind: JobKind<I, O>, folder: string, input: I): O | undefined {
  const record = readJob(kind, folder);
  if (!record || !Bun.deepEquals(record.input, input)) return undefined;
  if (!record.fault) return record.output;
  forgetJob(folder);
  throw new Fault(record.fault.code, record.fault.message, record.fault);
}

/** Starts the job and waits for it. Gives undefined if it is still running after `patienceMs`. */
export async function awaitJob<I, O>(
  kind: JobKind<I, O>,
  folder: string,
  input: I,
  patienceMs: number,
): Promise<O | undefined> {
  for (let left = patienceMs; ; left -= LIVENESS_MS) {
    startJob(kind, folder, input);
    const output = await until(Math.min(left, LIVENESS_MS), () => outputOf(kind, folder, input));
    if (output !== undefined || left <= LIVENESS_MS) return output;
  }
}

/** Every executable that starts a kind of job lists this among its commands. */
export function jobCommand<I, O>(kind: JobKind<I, O>): Command {
  const runOnce = async (folder: string): Promise<void> => {
    const found = readJob(kind, folder);
    if (!found || hasJobEnded(found)) return;
    const record = { ...found, starts: found.starts + 1 };
    writeJob(folder, record);
    const result = await caught(() => kind.run(record.input, folder));
    const ending =
      result instanceof Fault ? { fault: { ...result, message: result.message } } : { output: result };
    writeJob(folder, { ...record, ...ending });
  };
  return command({
    name: kind.verb,
    summary: "Run a background job; other commands start this",
    hidden: true,
    options: { folder: positional(text("DIR", "The folder that describes the job")) },
    async run({ folder }) {
      await withLock(lockOf(folder), () => runOnce(folder), LOCK_PATIENCE_MS);
      return {};
    },
  });
}
