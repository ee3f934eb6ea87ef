import { sameCommit } from "../../briefs/reader/fields.ts";
import { type Report, statesFailure } from "../../briefs/report.ts";
import { linesFor, unanswered } from "../weakened/answers.ts";
import type { Weakening } from "../weakened/list.ts";

export const GATED_ROLES = ["developer", "reviewer", "tester"] as const;
export type GatedRole = (typeof GATED_ROLES)[number];

/** What a report has to be about. */
export interface Expected {
  role: GatedRole;
  branch: string;
  /** The commit that was to be judged, where that is known. */
  commit?: string;
  weakened: Weakening[];
}

/** What keeps a report from being acted on, whatever it found. */
export interface Flaws {
  /** These must be corrected. */
  problems: string[];
  /** These may be corrected or confirmed. */
  doubts: string[];
}

export const NO_FLAWS: Flaws = { problems: [], doubts: [] };

const MODES = { developer: undefined, reviewer: "B", tester: "C" };
const FLAWS_QUOTED = 8;

function problemsOfFields(
  { role, branch, commit }: Expected,
  report: Report,
): (string | false | undefined)[] {
  const { mode, sha } = report;
  const wanted = MODES[role];
  const names = [branch, `origin/${branch}`, `refs/heads/${branch}`, undefined];
  return [
    (report.role ?? role) !== role && `Its Role is ${report.role}, not ${role}`,
    wanted && mode && mode !== wanted && `It is Mode ${mode}, and only Mode ${wanted} gates a release`,
    !names.includes(report.branch) && `It is about the branch ${report.branch}, not ${branch}`,
    sha === "none"
      ? "It names no commit"
      : sha && commit && !sameCommit(sha, commit) && `It names ${sha}, and the developer pushed ${commit}`,
  ];
}

function problemsOfEvidence({ role, weakened }: Expected, report: Report): (string | false)[] {
  const { verdict, met, unmet, gates, blocked } = report;
  if (blocked !== undefined) return [];
  const fails = statesFailure(report);
  const isTester = role === "tester";
  const missing = role === "developer" ? [] : linesFor(unanswered(weakened, report));
  return [
    verdict === "fail" && !fails && "Its verdict is fail, though it lists nothing blocking",
    isTester && met.length + unmet.length === 0 && "It marks no acceptance criterion as met or unmet",
    isTester && gates.listed === 0 && "It lists no gate that was run",
    isTester &&
      gates.listed > 0 &&
      gates.passed === 0 &&
      !fails &&
      'None of its gates plainly passed, as in "- [pass] `npm test`"',
    missing.length > 0 &&
      `Under "## Weakened tests" it needs an item, "- [justified] \`PATH\`: why" or "- [unjustified] \`PATH\`: why", for ${missing.join("; ")}`,
  ];
}

/** `report` has its author's own labels, not the lead's. */
export function flawsOf(expected: Expected, report: Report): Flaws {
  const problems = [
    ...report.problems,
    ...problemsOfFields(expected, report),
    ...problemsOfEvidence(expected, report),
  ];
  return {
    problems: problems.flatMap((problem) => problem || []),
    doubts: report.doubts.map(({ message }) => message),
  };
}

/** The flaws as a result gives them. Empty when there are none. */
export function sentencesFor({ problems, doubts }: Flaws): string[] {
  const all = [...problems, ...doubts];
  const more = all.length - FLAWS_QUOTED;
  return more > 0 ? [...all.slice(0, FLAWS_QUOTED), `There are ${more} more`] : all;
}
