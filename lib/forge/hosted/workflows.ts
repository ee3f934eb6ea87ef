import * as v from "valibot";
import { git, gitPaths } from "../../git/git.ts";

/** What happened to a commit, as a workflow's triggers see it. */
export interface Occasion {
  /** The branch that it was pushed to, unless that is in a fork, and the files that the push changed. */
  push?: { branch: string; files: string[] };
  /** The base of its open pull request, and the files that this changes. */
  pull?: { base: string; files: string[] };
}

export interface DueWorkflow {
  path: string;
  name: string;
  event: "push" | "pull_request";
}

const words = v.optional(
  v.union([
    v.array(v.pipe(v.unknown(), v.transform(String))),
    v.pipe(
      v.string(),
      v.transform((word) => [word]),
    ),
  ]),
);
const FiltersSchema = v.object({
  types: words,
  branches: words,
  "branches-ignore": words,
  tags: words,
  "tags-ignore": words,
  paths: words,
  "paths-ignore": words,
});
const TriggersSchema = v.object({
  push: v.optional(v.nullable(FiltersSchema, {})),
  pull_request: v.optional(v.nullable(FiltersSchema, {})),
});
/** The short forms `on: push` and `on: [push, pull_request]` have no filters. */
const NamedTriggersSchema = v.pipe(
  v.union([v.string(), v.array(v.string())]),
  v.transform(
    (events): v.InferOutput<typeof TriggersSchema> =>
      Object.fromEntries([events].flat().map((event) => [event, {}])),
  ),
);
const WorkflowSchema = v.object({
  name: v.optional(v.unknown()),
  on: v.union([NamedTriggersSchema, TriggersSchema]),
});

type Filters = v.InferOutput<typeof FiltersSchema>;

/** In these patterns `?`, `+` and `[]` mean what they do in a regular expression, so they are not globs. */
function toRegExp(pattern: string): RegExp {
  const parts: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*" };
  const source = pattern.replace(/\\.|\*\*\/|\*\*|\*|[.^$(){}|]/g, (found) =>
    found.startsWith("\\") ? found : (parts[found] ?? `\\${found}`),
  );
  return new RegExp(`^${source}$`);
}

/** The last pattern that fits decides, and one that starts with `!` excludes. */
function matches(patterns: string[], name: string): boolean {
  const last = patterns.findLast((pattern) => toRegExp(pattern.replace(/^!/, "")).test(name));
  return last !== undefined && !last.startsWith("!");
}

function passes(name: string, only?: string[], ignored: string[] = []): boolean {
  return (!only || matches(only, name)) && !matches(ignored, name);
}

function passesPaths(on: Filters, files: string[]): boolean {
  return (
    !(on.paths ?? on["paths-ignore"]) || files.some((file) => passes(file, on.paths, on["paths-ignore"]))
  );
}

function isDueOnPull(on: Filters, { base, files }: NonNullable<Occasion["pull"]>): boolean {
  return (
    ["opened", "synchronize"].every((type) => on.types?.includes(type) ?? true) &&
    passes(base, on.branches, on["branches-ignore"]) &&
    passesPaths(on, files)
  );
}

function isDueOnPush(on: Filters, { branch, files }: NonNullable<Occasion["push"]>): boolean {
  const isForTagsOnly = (on.tags ?? on["tags-ignore"]) && !(on.branches ?? on["branches-ignore"]);
  return !isForTagsOnly && passes(branch, on.branches, on["branches-ignore"]) && passesPaths(on, files);
}

/** The runs that one workflow file must start. A file that cannot be read promises none: the host reports it. */
export function dueRuns(path: string, source: string, { push, pull }: Occasion): DueWorkflow[] {
  try {
    const { name, on } = v.parse(WorkflowSchema, Bun.YAML.parse(source));
    const events = [
      on.push && push && isDueOnPush(on.push, push) ? (["push"] as const) : [],
      on.pull_request && pull && isDueOnPull(on.pull_request, pull) ? (["pull_request"] as const) : [],
    ];
    return events.flat().map((event) => ({ path, name: String(name ?? path.split("/").at(-1)), event }));
  } catch {
    return [];
  }
}

/** The workflow files of a commit or tree: those in the first of `folders` that has any. */
export async function workflowFiles(
  checkout: string,
  tree: string,
  folders: string[],
): Promise<[path: string, source: string][]> {
  const args = [
    "ls-tree",
    "-z",
    "--name-only",
    "--full-tree",
    tree,
    ...folders.map((folder) => `${folder}/`),
  ];
  const files = (await gitPaths(checkout, args)).filter((path) => /\.ya?ml$/.test(path));
  const used = folders.find((folder) => files.some((path) => path.startsWith(`${folder}/`)));
  return await Promise.all(
    files
      .filter((path) => path.startsWith(`${used}/`))
      .map(async (path): Promise<[string, string]> => {
        return [path, await git(checkout, ["cat-file", "blob", `${tree}:${path}`])];
      }),
  );
}
