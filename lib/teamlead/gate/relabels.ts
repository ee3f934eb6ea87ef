import type { Finding, Severity } from "../../briefs/report.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { digest } from "../../util/text.ts";
import { GATE } from "./tables.ts";

/** The lead's label for one finding of the report at this path. */
export interface Relabel {
  report: string;
  finding: Finding;
  label: Severity;
  reason: string;
}

/** With a `reason`, its label is the lead's. */
export type Judged = Finding & { reason?: string };

/** Stores each label under a digest of the finding's text, so that it does not carry over to a rewritten finding. */
export function storeRelabels(ledger: Ledger, relabels: Relabel[]): void {
  const sql = "INSERT OR REPLACE INTO gate_relabels VALUES (?, ?, ?, ?, ?)";
  for (const { report, finding, label, reason } of relabels)
    ledger.use(GATE).run(sql, report, digest(finding.text), label, reason, Date.now());
}

/** A report's findings, with the lead's labels in place of the worker's. */
export function relabelled(ledger: Ledger, report: string, findings: Finding[]): Judged[] {
  const sql = "SELECT text, label, reason FROM gate_relabels WHERE report = ?";
  const rows = ledger.use(GATE).all<{ text: string; label: Severity; reason: string }>(sql, report);
  return findings.map((finding) => {
    const row = rows.find(({ text }) => text === digest(finding.text));
    return row ? { ...finding, label: row.label, reason: row.reason } : finding;
  });
}
