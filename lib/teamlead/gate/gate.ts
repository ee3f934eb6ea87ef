import { requireTip } from "../../forge/bases.ts";
import type { Ci, Forge } from "../../forge/forge.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { GATED_ROLES, type GatedRole } from "../reports/flaws.ts";
import type { Weakening } from "../weakened/list.ts";
import { findAuthorsInGit } from "./authors.ts";
import { conditionsAroundCi, type Merge, mergeConditions } from "./checks.ts";
import { type Condition, ciCondition, decide, judgeRound } from "./decision.ts";
import { protectedCondition, readSensitive } from "./protected.ts";
import type { Judged } from "./relabels.ts";
import { type Round, readGateReports } from "./reports.ts";

export interface GateRequest extends Round {
  forge: Forge;
  /** Such as `main` or `origin/main`. Without it, the repository's default branch. */
  base?: string;
  /** The tip of the base that the caller has just fetched, and will merge into. */
  baseTip?: string;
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

async function judgeCommit(request: GateRequest, merge: Merge, mayOpen: boolean): Promise<Condition[]> {
  const { checkout, forge, branch, known, rerun } = request;
  const { sha } = merge;
  const [checks, ci] = await Promise.all([
    // Checks take long, so they are started only for a commit that the judges have passed.
    mergeConditions(merge, mayOpen ? (rerun ? "again" : "once") : "never"),
    known?.sha === sha ? known.ci : forge.ci({ branch, sha }),
  ]);
  return [...checks, ciCondition(ci), ...conditionsAroundCi(checkout, ci)];
}

async function mergeOf(request: GateRequest, sha: string): Promise<Merge> {
  const { checkout, forge } = request;
  const base = await forge.base(request.base);
  return { checkout, sha, base: base.ref, baseTip: request.baseTip ?? (await requireTip(forge, base)) };
}

/** Decides from the reports, the remote, the repository's checks and CI. Throws when git or the forge cannot answer. */
export async function gate(ledger: Ledger, request: GateRequest): Promise<Gate> {
  const { forge, branch } = request;
  const sha = await forge.branchTip(branch);
  const merge = sha ? await mergeOf(request, sha) : undefined;
  const sensitive = merge && (await readSensitive(ledger, merge, request.approve));
  const weakened = sensitive?.weakened ?? [];
  if (sha) await findAuthorsInGit(ledger, request, sha);
  const reports = readGateReports(ledger, request);
  const round = judgeRound(reports, branch, sha, weakened).filter(
    ({ name }) => name !== "developer" || !request.isFromOutside,
  );
  const isReported = round.some(({ name, state }) => name === "tip" && state === "met");
  const skipped = { state: "skipped", reason: "The reports and the remote name no one commit" } as const;
  const commit: Condition[] =
    merge && isReported
      ? await judgeCommit(request, merge, decide(round) === "open")
      : [
          { name: "checks", ...skipped },
          { name: "ci", ...skipped },
        ];
  const conditions = [...round, ...protectedCondition(sensitive, sha), ...commit];
  const findings = GATED_ROLES.flatMap((role) => reports[role].findings.map((each) => ({ role, ...each })));
  const edited = GATED_ROLES.flatMap((role) => reports[role].report?.edit ?? []);
  return { state: decide(conditions), sha, conditions, findings, weakened, edited };
}

/** The log of the checks that the gate is waiting for, if it is. */
export function runningChecksIn({ conditions }: Gate): string | undefined {
  return conditions.find(({ name, state }) => name === "checks" && state === "pending")?.path;
}
