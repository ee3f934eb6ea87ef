import { loadRepoSettings } from "../../config/repo.ts";
import { mergedTree } from "../../forge/bases.ts";
import type { Ci } from "../../forge/forge.ts";
import { type CheckStart, checksOf } from "../../git/checks.ts";
import { isAncestor, scratchCommit } from "../../git/git.ts";
import { identityOf } from "../../git/repository.ts";
import { selfLine } from "../../util/shell.ts";
import type { Condition } from "./decision.ts";

/** A commit, and the tip of the base that it would be merged into. Both have been fetched. */
export interface Merge {
  checkout: string;
  sha: string;
  /** Such as `origin/main`. */
  base: string;
  baseTip: string;
}

const STATES = { not_started: "skipped", running: "pending", passed: "met", failed: "unmet" } as const;

/** A commit with the files that the base would have after the merge. Undefined on a conflict. */
async function mergedCommit({ checkout, sha, baseTip }: Merge): Promise<string | undefined> {
  if (await isAncestor(checkout, baseTip, sha)) return sha;
  const tree = await mergedTree(checkout, baseTip, sha);
  return tree && (await scratchCommit(checkout, tree, [baseTip, sha], `Merge ${sha} into ${baseTip}`));
}

/**
 * Whether a commit merges into its base, and the stored checks pass on the result. A failure counts against the
 * commit only when the base passes by itself.
 */
export async function mergeConditions(merge: Merge, start: CheckStart): Promise<Condition[]> {
  const { checkout, sha, base, baseTip } = merge;
  const name = "checks";
  const merged = await mergedCommit(merge);
  if (!merged) {
    return [
      { name: "merge", state: "unmet", reason: `${sha} conflicts with ${base}, which is at ${baseTip}` },
      { name, state: "skipped", reason: "There is no merge to run them on" },
    ];
  }
  const checks = await checksOf(checkout, merged, start);
  if (!checks) return [{ name, state: "skipped", reason: "No checks are stored, so the gate ran none" }];
  const { state, flaky, log, path } = checks;
  const reason = `${checks.reason} on ${merged === sha ? sha : `${sha} merged with ${base} at ${baseTip}`}`;
  const own: Condition = { name, state: STATES[state], reason, flaky, log, path };
  // A rerun suggests a cause outside the files, so a failure of the base is run again too.
  const asksBase =
    state === "failed" ||
    (start === "again" && (await checksOf(checkout, baseTip, "never"))?.state === "failed");
  const alone = asksBase ? await checksOf(checkout, baseTip, start) : undefined;
  if (state !== "failed") return [own];
  if (alone?.state === "running") {
    const meanwhile = `The checks are running on ${base} alone, to see whether that is red by itself`;
    return [{ name, state: "pending", reason: `${reason}. ${meanwhile}`, path: alone.path }];
  }
  if (alone?.state !== "failed") return [own];
  const red = `${base} is red by itself: ${alone.reason} on ${baseTip}`;
  return [own, { name: "base", state: "unmet", reason: red, log: alone.log, path: alone.path }];
}

/** How the operator supplies the evidence that a merge needs. Undefined when checks are stored, or are not wanted. */
export function evidenceAdvice(checkout: string): string | undefined {
  const { checks, no_checks } = loadRepoSettings(identityOf(checkout));
  if (checks.length > 0 || no_checks) return undefined;
  const repo = (...flags: string[]): string => selfLine("repo", checkout, ...flags);
  return `Ask the operator for the checks, and store them: ${repo("--check", "COMMAND")}. Only if they want merges with no check at all: ${repo("--no-checks")}`;
}

export const BASE_CI_RED = "The base is red by itself: the same CI checks fail on its own tip";

/** What CI says beyond its own condition: that the base is to blame, or that nothing shows that the commit works. */
export function conditionsAroundCi(checkout: string, ci: Ci): Condition[] {
  if (ci.isBaseRed) return [{ name: "base", state: "unmet", reason: BASE_CI_RED }];
  const advice = ci.state === "none" && evidenceAdvice(checkout);
  return advice
    ? [{ name: "evidence", state: "unmet", reason: `No checks are stored and no CI has run. ${advice}` }]
    : [];
}
