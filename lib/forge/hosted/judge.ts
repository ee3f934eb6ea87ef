import { head, oneLine } from "../../util/text.ts";
import type { ChangeStatus, Ci, Pull } from "../forge.ts";
import type { Check, Mergeability } from "./host.ts";

export interface CiFacts {
  sha: string;
  checks: Check[];
  /** When the commit was made. */
  committedAt: number;
  /** When its open pull request was made. */
  openedAt?: number;
  /** The workflows that are due for the commit, and have not started. */
  missing?: string[];
  /** Those, and the ones that may be due. */
  expected?: string[];
  /** An earlier head of the branch that has CI. */
  earlier?: string;
}

/** How long checks may take to appear: where nothing announces any, and where something does. */
export interface Grace {
  shortMs: number;
  longMs: number;
}

/** A bot that wants a contributor's agreement signed reports it as a check, which no commit can turn green. */
const AGREEMENT = /(?:\b|_)(?:easy)?cla(?:\b|_|assistant)|contributor licen[cs]e/i;

const listOf = (names: string[]): string => oneLine(head([...new Set(names)].join(", "), 300));

function stateOf({ name, state, workflow }: Check): Check["state"] {
  const awaitsSignature = state === "red" || (state === "pending" && !workflow);
  return awaitsSignature && AGREEMENT.test(name) ? "needs_person" : state;
}

export function checksThatAre(wanted: Check["state"], checks: Check[]): Check[] {
  return checks.filter((check) => stateOf(check) === wanted);
}

export function judgeCi(facts: CiFacts, now: number, { shortMs, longMs }: Grace): Ci {
  const { sha, checks, committedAt, openedAt, missing = [], expected = [], earlier } = facts;
  const names = (wanted: Check["state"]): string =>
    listOf(checksThatAre(wanted, checks).map(({ name }) => name));
  const mayStillStart = now - Math.max(committedAt, openedAt ?? 0) < longMs;
  if (names("red")) return { state: "red", reason: `CI is red for ${sha}: ${names("red")}` };
  if (names("pending"))
    return { state: "pending", reason: `CI is still running for ${sha}: ${names("pending")}` };
  if (names("needs_person")) {
    const held = checksThatAre("needs_person", checks).map(({ name, summary }) => `${name} (${summary})`);
    return { state: "needs_person", reason: `CI needs a person for ${sha}: ${listOf(held)}` };
  }
  if (expected.length > 0 && mayStillStart)
    return { state: "pending", reason: `CI is due for ${sha}, and may still appear: ${listOf(expected)}` };
  if (missing.length > 0)
    return { state: "needs_person", reason: `CI did not run for ${sha}: ${listOf(missing)} never started` };
  // The checks of the push can be green before those of the pull request exist.
  if (openedAt && now - openedAt < shortMs && !checks.some(({ startedAt }) => startedAt >= openedAt))
    return { state: "pending", reason: "The pull request is new, and its checks may still appear" };
  if (names("green")) return { state: "green", reason: `CI is green for ${sha}: ${names("green")}` };
  if (checks.length > 0) return { state: "none", reason: `Every check of ${sha} was skipped` };
  if (!earlier) return { state: "none", reason: `${sha} has no CI` };
  const reason = `CI ran for the earlier head ${earlier}, and has not run for ${sha}`;
  return { state: mayStillStart ? "pending" : "needs_person", reason };
}

interface OpenPullFacts extends Mergeability {
  pull: Pick<Pull, "url" | "base">;
  ci: Ci;
  /** The pull request or its checks changed so lately that the host's own summary may lag behind. */
  isFresh: boolean;
}

/** Gives an open pull request's status. Problems that a commit can fix come first, since a new commit voids approvals. */
export function judgeOpenPull(facts: OpenPullFacts): ChangeStatus {
  const { pull, ci, queued, ejected, conflicts, obstacle, isFresh } = facts;
  const is = (state: ChangeStatus["state"], what: string): ChangeStatus => ({
    state,
    reason: `${pull.url} ${what}`,
  });
  if (queued) return is("queued", "is in the merge queue");
  if (conflicts) return is("conflict", `conflicts with ${pull.base}`);
  if (ejected)
    return is(
      ejected.byPerson ? "needs_person" : "red",
      `was taken out of the merge queue: ${ejected.reason}`,
    );
  if (ci.state === "red" || ci.state === "pending") return { ...ci, state: ci.state };
  if (obstacle === "behind")
    return is("conflict", `is behind ${pull.base}, which counts as a conflict in this repository`);
  if (ci.state === "needs_person") return is("needs_person", `cannot be merged. ${ci.reason}`);
  if (obstacle === "draft") return is("needs_person", "is a draft");
  if (obstacle === "changes_requested") return is("needs_person", "has a review that requests changes");
  if (obstacle === "review_required") return is("needs_person", "needs an approving review");
  if (obstacle === "unknown" || (obstacle && isFresh)) return is("pending", "is not yet shown as mergeable");
  if (obstacle === "unstable") return is("needs_person", "has a status that is not passing");
  if (obstacle === "blocked")
    return is("needs_person", `is held by a rule of ${pull.base}, such as an open thread or a missing check`);
  return is("ready", `can be merged. ${ci.reason}`);
}
