import { dirname } from "node:path";
import { Fault } from "../../util/fault.ts";
import { shellLine } from "../../util/shell.ts";

export type BriefValues = Record<string, string>;

/** Any role may be given these, whether or not its template has a place for them. */
export const ALWAYS_ACCEPTED = [
  "ISSUE",
  "BRANCH",
  "WORKTREE",
  "REPORT",
  "REPORTS_DIR",
  "PHASE",
  "MODE",
  "SHA",
  "BASE",
  "REPO",
  "FORK_OWNER",
  "REMOTE",
];

/** Each judge's modes, with the phase of each. The default is the first one, or the first in the given phase. */
const JUDGES_MODES = { reviewer: { B: "2", A: "1" }, tester: { C: "2", A: "1", B: "1" } };

export function invalidValues(problem: string): Fault {
  return new Fault("invalid_values", `${problem}; nothing was written`, {
    kind: "invalid",
    next: "Correct the values file and repeat the command",
  });
}

function oneOf(key: string, given: string, choices: string[]): string {
  const bare = /^\s*(?:mode|phase)? *([\w-]*)/i.exec(given)?.[1] ?? "";
  const found = choices.find((choice) => choice.toLowerCase() === bare.toLowerCase());
  if (found) return found;
  throw invalidValues(`${key} is "${given}", not one of ${choices.join(", ")}`);
}

function judgesMode(role: string, modes: Record<string, string>, values: BriefValues): BriefValues {
  const names = Object.keys(modes);
  const phase = values.PHASE && oneOf(`The ${role}'s PHASE`, values.PHASE, ["1", "2"]);
  // Older values files have no MODE, and say "Mode B" in ISSUE.
  const asked = values.MODE || /\b[Mm]ode ([ABC])\b/.exec(values.ISSUE ?? "")?.[1];
  const implied = names.find((name) => !phase || modes[name] === phase) ?? "";
  const MODE = oneOf(`The ${role}'s MODE`, asked ?? implied, names);
  const PHASE = modes[MODE] ?? "";
  if (phase && phase !== PHASE)
    throw invalidValues(`The ${role}'s Mode ${MODE} is not part of Phase ${phase}`);
  return { MODE, PHASE };
}

function modeAndPhase(role: string, values: BriefValues): BriefValues {
  const { MODE, PHASE, FINDINGS } = values;
  if (role === "reviewer" || role === "tester") return judgesMode(role, JUDGES_MODES[role], values);
  if (role === "developer") {
    const fixes = MODE ? /fix/i.test(MODE) : Boolean(FINDINGS);
    return { MODE: fixes ? "fix" : "implement", PHASE: PHASE ?? "1" };
  }
  if (role !== "release") return {};
  const half = oneOf("The release's MODE", MODE?.replace(/^release$/i, "") || "whole", [
    "whole",
    "open",
    "merge",
  ]);
  // A fork's pull request is for the parent's own people to merge.
  return { MODE: values.FORK_OWNER ? "open" : half, PHASE: "release" };
}

/** Drops blank values of the keys that a worker cannot do without, so that they are reported as missing. */
function withoutBlanks(values: BriefValues): BriefValues {
  const vital = [...ALWAYS_ACCEPTED, "SHARED_CHECKOUT", "AUTHORITY_STATEMENT", "EXTERNAL_PERMISSION"];
  return Object.fromEntries(
    Object.entries(values).filter(([key, value]) => value?.trim() || !vital.includes(key)),
  );
}

/** A round with neither ownership nor permission is read-only unless the values say otherwise. */
export function withAccess(given: BriefValues): BriefValues {
  const values = withoutBlanks(given);
  const { AUTHORITY_STATEMENT = "", EXTERNAL_PERMISSION = "", ACCESS } = values;
  const hasNoRight =
    /^\s*not (?:the )?owner/i.test(AUTHORITY_STATEMENT) && /^\W*none\W*$/i.test(EXTERNAL_PERMISSION);
  const access = ACCESS || (hasNoRight ? "read-only" : "push");
  const REMOTE = oneOf("REMOTE", values.REMOTE ?? "origin", ["origin", "none"]);
  return { ...values, REMOTE, ACCESS: oneOf("ACCESS", access, ["push", "read-only"]) };
}

/** With no `--repo`, gh prefers a remote named `upstream`. It also takes `origin/main` for a branch's name. */
function ghArguments({ REPO, BASE, BRANCH = "", FORK_OWNER }: BriefValues): BriefValues {
  return {
    GH_REPO: REPO ? shellLine("--repo", REPO) : '--repo "$(git remote get-url origin)"',
    GH_HEAD: shellLine(FORK_OWNER ? `${FORK_OWNER}:${BRANCH}` : BRANCH),
    GH_BASE: BASE ? ` ${shellLine("--base", BASE.replace(/^(?:origin|upstream|drover-parent)\//, ""))}` : "",
  };
}

/** Checks a role's values, and adds the defaults and whatever follows from them. */
export function withDefaults(role: string, given: BriefValues): BriefValues {
  const values = withAccess(given);
  const { SHA, REPORT, MERGE_METHOD } = values;
  if (SHA && !/^[0-9a-f]{7,64}$/i.test(SHA)) throw invalidValues(`SHA is "${SHA}", not 7 to 64 hex digits`);
  if (role === "release" && SHA && SHA.length < 40)
    throw invalidValues(`SHA is "${SHA}", but GitHub pins a merge only to a full SHA`);
  if (role === "release" && values.ACCESS === "read-only")
    throw invalidValues("A read-only round has no release");
  if (role === "release" && values.REMOTE === "none")
    throw invalidValues("With no remote there is no release brief: run `teamlead.sh release`");
  return {
    ...(role === "release" && ghArguments(values)),
    ...(REPORT && { REPORTS_DIR: dirname(REPORT) }),
    ...values,
    ...modeAndPhase(role, values),
    MERGE_METHOD: oneOf("MERGE_METHOD", MERGE_METHOD || "merge", ["merge", "squash", "rebase"]),
    TARGET: SHA ? "sha" : "tip",
  };
}
