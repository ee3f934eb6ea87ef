import { existsSync } from "node:fs";
import { reportOf } from "../../crew/mod.ts";
import { type Attempt, attemptForReport } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { workerById } from "../../ledger/workers.ts";
import { canonical } from "../../util/paths.ts";
import { currentReport } from "../reports/current.ts";
import type { GatedRole } from "../reports/flaws.ts";
import { acceptedText } from "../reports/store.ts";
import { authorTest, latestOn } from "./authors.ts";
import type { GateReport, GateReports } from "./decision.ts";
import { relabelled } from "./relabels.ts";

export interface Round {
  checkout: string;
  branch: string;
  /** A role without a path here has the report of its last brief on the branch. */
  reports?: Partial<Record<GatedRole, string>>;
  /** The branch was written outside the team, so no developer has reported on it. */
  isFromOutside?: boolean;
}

export function reportPathOf(ledger: Ledger, round: Round, role: GatedRole): string | undefined {
  if (role === "developer" && round.isFromOutside) return undefined;
  const path = round.reports?.[role] ?? latestOn(ledger, round, role)?.report;
  return path ? canonical(path) : undefined;
}

function whyAbsent(ledger: Ledger, path: string, attempt: Attempt | undefined): string | undefined {
  if (acceptedText(ledger, attempt) !== undefined) return undefined;
  if (!existsSync(path)) return "The report has not been written";
  if (!attempt) return undefined;
  const file = reportOf(attempt);
  if (!file) return "The report is empty, or older than the brief that asked for it";
  return file.whole ? undefined : `The report may not be whole: its last line is not "${attempt.seal}"`;
}

export function readGateReports(ledger: Ledger, round: Round): GateReports {
  const { branch } = round;
  const built = reportPathOf(ledger, round, "developer");
  const isAuthor = authorTest(ledger, round, built ? attemptForReport(ledger, built)?.worker_id : undefined);
  const gateReportOf = (role: GatedRole): GateReport => {
    const path = reportPathOf(ledger, round, role);
    const attempt = path ? attemptForReport(ledger, path) : undefined;
    const worker = attempt && workerById(ledger, attempt.worker_id);
    const absence = path ? whyAbsent(ledger, path, attempt) : `No ${role} has been briefed on ${branch}`;
    const report = path && !absence ? currentReport(ledger, path, attempt) : undefined;
    return {
      path,
      absence,
      report,
      writer: worker && { name: worker.name, isAuthor: isAuthor(worker) },
      findings: path && report ? relabelled(ledger, path, report.findings) : [],
    };
  };
  return {
    developer: gateReportOf("developer"),
    reviewer: gateReportOf("reviewer"),
    tester: gateReportOf("tester"),
  };
}
