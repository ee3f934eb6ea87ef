import * as v from "valibot";
import { loadRepoSettings } from "../../config/repo.ts";
import { git, tryGit } from "../../git/git.ts";
import { identityOf } from "../../git/repository.ts";
import { checkScripts } from "./check-scripts.ts";
import { DIFF_ARGUMENTS, parseDiff } from "./diff.ts";
import { harmToChecks, listWeakenings, pathsOf, type Weakening } from "./list.ts";

/** The parts of a change that could make it pass without being right. */
export interface Sensitive {
  /** Both judges must answer for each of these. */
  weakened: Weakening[];
  /** The changed paths that need the operator's approval. */
  protected: string[];
}

const ManifestSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ scripts: v.record(v.string(), v.string()) }),
);

async function packageScriptsAt(checkout: string, commit: string): Promise<Record<string, string>> {
  const { stdout } = await tryGit(checkout, ["show", `${commit}:package.json`]);
  const manifest = v.safeParse(ManifestSchema, stdout.trim());
  return manifest.success ? manifest.output.scripts : {};
}

/** A pattern is a glob from the repository's root, and one that names a folder covers all that is in it. */
export function matchesAny(patterns: string[], path: string): boolean {
  return patterns
    .map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""))
    .some(
      (pattern) =>
        path === pattern || [pattern, `${pattern}/**`].some((glob) => new Bun.Glob(glob).match(path)),
    );
}

/** Reads what `sha` changes since it left `base`. Undefined when it changes nothing, as after its merge. */
export async function findSensitive(
  checkout: string,
  base: string,
  sha: string,
): Promise<Sensitive | undefined> {
  const { checks, protect } = loadRepoSettings(identityOf(checkout));
  // A shallow clone may lack the fork point. Comparing with the base's tip then lists too much, never too little.
  const start = (await tryGit(checkout, ["merge-base", "--end-of-options", base, sha])).stdout.trim() || base;
  const changes = parseDiff(await git(checkout, [...DIFF_ARGUMENTS, "--end-of-options", start, sha, "--"]));
  if (changes.length === 0) return undefined;
  const scripts = checkScripts(checks, checks.length > 0 ? await packageScriptsAt(checkout, start) : {});
  return {
    weakened: listWeakenings(changes, scripts),
    protected: changes.flatMap((change) =>
      pathsOf(change).filter((path) => harmToChecks(change, scripts) || matchesAny(protect, path)),
    ),
  };
}
