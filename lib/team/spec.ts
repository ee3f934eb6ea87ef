import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { duration } from "../cli/options.ts";
import { AGENT_NAME } from "../crew/mod.ts";
import { Fault } from "../util/fault.ts";
import { keyword, NonEmptyText, parseDocument, readText, type Source } from "../util/input.ts";
import { canonical } from "../util/paths.ts";

const MAX_WORKERS = 64;
const SOURCE: Source = { what: "team spec", code: "spec_error" };

const line = v.pipe(v.string(), v.regex(/^[^\x00-\x1f\x7f]+$/, "expected one line of text"));

export const WorkerName: v.GenericSchema<string> = v.pipe(
  v.string(),
  v.regex(
    AGENT_NAME,
    ({ input }) => `"${input}" is not up to 32 of a-z, 0-9, _ and -, starting with a letter`,
  ),
  v.notValues(["god", "all"], ({ input }) => `"${input}" is reserved as a message target`),
);

export const TeamName: v.GenericSchema<string> = v.pipe(
  v.string(),
  v.regex(/^[^\x00-\x1f\x7f/\\]{1,64}$/, "expected up to 64 characters, with no slash"),
  v.notValues([".", ".."], "expected a folder's name"),
);

const WorkerSchema = v.strictObject({
  name: WorkerName,
  agent: line,
  role: line,
  task: v.optional(line),
  worktree: v.optional(v.boolean()),
  branch: v.optional(line),
  brief: line,
  model: v.optional(line),
  effort: v.optional(line),
  args: v.optional(v.array(line)),
});

const SpecSchema = v.strictObject({
  name: TeamName,
  topology: v.optional(keyword(["star", "mesh"]), "star"),
  cwd: v.optional(line, "."),
  setup: v.optional(v.array(NonEmptyText), []),
  setup_timeout: v.optional(
    v.pipe(
      v.union([v.string(), v.number()]),
      v.transform((typed): unknown => String(typed)),
      duration("s", "").schema,
      v.gtValue(0, "expected more than 0"),
    ),
  ),
  god: v.optional(v.strictObject({ target: v.optional(line, "self") }), {}),
  workers: v.pipe(
    v.array(WorkerSchema),
    v.nonEmpty("a team needs a worker"),
    v.maxLength(MAX_WORKERS, `a team has at most ${MAX_WORKERS} workers`),
  ),
});

type Written = v.InferOutput<typeof SpecSchema>;

/** `brief` is the brief's text, and a `branch` means a worktree. */
export type WorkerSpec = Omit<v.InferOutput<typeof WorkerSchema>, "worktree"> & { taskless?: boolean };
export type Spec = Omit<Written, "workers"> & { workers: WorkerSpec[] };

function firstProblem(workers: Written["workers"]): string | undefined {
  for (const [at, { name, role, branch, worktree = role === "builder" }] of workers.entries()) {
    const earlier = workers.slice(0, at);
    if (earlier.some((other) => other.name === name)) return `uses the worker name "${name}" twice`;
    if (worktree && !branch)
      return `gives "${name}" a worktree but no "branch" (a builder has one unless worktree = false)`;
    if (!worktree && branch) return `gives "${name}" a "branch" but no worktree; add worktree = true`;
    if (branch && earlier.some((other) => other.branch === branch))
      return `gives two workers the branch "${branch}"`;
  }
  return undefined;
}

export function readBrief(path: string): string {
  const text = readText(path, { what: "brief", code: "brief_error" });
  if (text.trim()) return text;
  throw new Fault("brief_error", `The brief "${path}" is empty`, {
    next: "Write the brief, then repeat the command",
  });
}

export function loadSpec(file: string): Spec {
  const path = resolve(file);
  const refuse = (problem: string): Fault =>
    new Fault(SOURCE.code, `The team spec "${path}" ${problem}`, {
      next: "Correct the team spec and repeat the command",
    });
  const written = parseDocument("TOML", readText(path, SOURCE), SpecSchema, SOURCE, `"${path}"`);
  const cwd = canonical(resolve(dirname(path), written.cwd));
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw refuse(`has a "cwd" that is no folder: "${cwd}"`);
  const problem = firstProblem(written.workers);
  if (problem) throw refuse(problem);
  const workers = written.workers.map(({ worktree: _, ...worker }) => ({
    ...worker,
    brief: readBrief(resolve(cwd, worker.brief)),
  }));
  return { ...written, cwd, workers };
}

/** A team with no spec file: its workers share the current folder and await their tasks. */
export function adhocSpec(agents: string[]): Spec {
  const workers = agents.map((agent, at) => ({
    name: `${agent.toLowerCase()}-${at + 1}`,
    agent,
    role: "worker",
    brief: "You have no task yet. Change nothing and write no report until the god sends you one.",
  }));
  const result = v.safeParse(SpecSchema, { name: "adhoc", workers });
  if (result.success)
    return {
      ...result.output,
      cwd: canonical("."),
      workers: workers.map((each) => ({ ...each, taskless: true })),
    };
  throw new Fault("usage_error", `Bad value for --agents: ${result.issues[0].message}`, {
    kind: "usage",
    next: "Give launchers such as claude,codex",
  });
}
