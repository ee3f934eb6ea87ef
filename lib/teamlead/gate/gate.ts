import type { Ci, Forge } from "../../forge/forge.ts";
import { startChecks } from "../../git/checks.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { GATED_ROLES, type GatedRole } from "../reports/flaws.ts";
import type { Weakening } from "../weakened/list.ts";
import { findAuthorsInGit } from "./authors.ts";
import { checksCondition } from "./checks.ts";
import { type Condition, ciCondition, decide, judgeRound } from "./decision.ts";
import { protectedCondition, readSensitive } from "./protected.ts";
import type { Judged } from "./relabels.ts";
import { type Round, readGateReports } from "./reports.ts";

export interface GateRequest extends Round {
  forge: Forge;
  /** Such as `main` or `origin/main`. Without it, the repository's default branch. */
  base?: string;
  /** The operator approves this commit's changes to protected paths. */
  approve?: string;
  /** Run checks that failed once more. */
  rerun?: boolean;
  /** A commit's CI that the caller has just read. */
  known?: { sha: string; ci: Ci };
}

export interface Gate {
  state: "open" | "shut" | "pending";
  /** The branch's tip on the remote. Only an open gate vouches for it. */
  sha: string | undefined;
  conditions: Condition[];
  findings: (Judged & { role: GatedRole })[];
  weakened: Weakening[];
  /** A sentence for each accepted report whose file has changed since. */
  edited: string[];
}

async function judgeCommit(request: GateRequest, sha: string, mayOpen: boolean): Promise<Condition[]> {
  const { checkout, forge, branch, known } = request;
  // Checks run the commit's code, so not for a commit that the round has not passed.
  if (mayOpen) startChecks(checkout, sha, request.rerun);
  const ci = ciCondition(known?.sha === sha ? known.ci : await forge.ci({ branch, sha }));
  return [checksCondition(checkout, sha), ci];
}

/** Decides from the reports, the remote, the repository's checks and CI. Throws when git or the forge cannot answer. */
export async function gate(ledger: Ledger, request: GateRequest): Promise<Gate> {
  const { forge, branch } = request;
  const sha = await forge.branchTip(branch);
  const sensitive = sha ? await readSensitive(ledger, request, sha) : undefined;
  const weakened = sensitive?.weakened ?? [];
  if (sha) await findAuthorsInGit(ledger, request, sha);
  const reports = readGateReports(ledger, request);
  const round = judgeRound(reports, branch, sha, weakened);
  const isReported = round.some(({ name, state }) => name === "tip" && state === "met");
  const skipped = { state: "skipped", reason: "The reports and the remote name no one commit" } as const;
  const commit: Condition[] =
    sha && isReported
      ? await judgeCommit(request, sha, decide(round) === "open")
      : [
          { name: "checks", ...skipped },
          { name: "ci", ...skipped },
        ];
  const conditions = [...round, ...protectedCondition(sensitive, sha), ...commit];
  const findings = GATED_ROLES.flatMap((role) => reports[role].findings.map((each) => ({ role, ...each })));
  const edited = GATED_ROLES.flatMap((role) => reports[role].report?.edit ?? []);
  return { state: decide(conditions), sha, conditions, findings, weakened, edited };
}
