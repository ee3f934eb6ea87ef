import { readReport, type Severity } from "../../briefs/report.ts";
import { Fault } from "../../cli/fault.ts";
import { digest } from "../../cli/text.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { DRIVER } from "../driver/tables.ts";
import { GATED_ROLES, type GatedRole } from "./decision.ts";
import { GATE } from "./tables.ts";
import { type Relabelling, type Round, reportPathOf } from "./testimony.ts";

export type Logged = Relabelling & { reason: string };

/** Takes `role:number=label`. A label is tied to the finding's text, so it cannot pass to a rewritten report's. */
export function logRelabels(ledger: Ledger, round: Round, typed: string[], reason: string): void {
  const rows = typed.map((each) => {
    const [role, number, label = ""] = each.split(/[:=]/);
    const report = reportPathOf(ledger, round, role as GatedRole);
    const finding = report && readReport(report).findings[Number(number) - 1];
    if (report && finding) return [report, digest(finding.text), label];
    throw new Fault("no_such_finding", `The ${role}'s report has no finding ${number}`, {
      next: "Run the gate without --relabel: it lists the findings with their numbers",
    });
  });
  for (const row of rows) {
    ledger
      .use(GATE)
      .run("INSERT OR REPLACE INTO gate_relabels VALUES (?, ?, ?, ?, ?)", ...row, reason, Date.now());
  }
}

/** What the lead has relabelled in a round's reports, through a task or through the gate. */
export function loggedRelabels(ledger: Ledger, round: Round): Logged[] {
  return GATED_ROLES.flatMap((role) => reportPathOf(ledger, round, role) ?? []).flatMap((report) => {
    const ofTask = ledger.use(DRIVER).all<Logged>(
      `SELECT report, finding, label, reason FROM driver_relabels CROSS JOIN driver_seats
       WHERE seat_id = driver_seats.id AND report = ?`,
      report,
    );
    const own = ledger
      .use(GATE)
      .all<{ text: string; label: Severity; reason: string }>(
        "SELECT * FROM gate_relabels WHERE report = ?",
        report,
      );
    const findings = own.length > 0 ? readReport(report).findings : [];
    const ofGate = findings.flatMap(({ number, text }) =>
      own.flatMap(({ label, reason, ...row }) =>
        row.text === digest(text) ? { report, finding: number, label, reason } : [],
      ),
    );
    return [...ofTask, ...ofGate];
  });
}
