import { identityOf } from "../../git/repository.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { GATE } from "../gate/tables.ts";
import { listFor, shownPath } from "./answers.ts";
import { findSensitive, type Sensitive } from "./find.ts";

export interface SensitiveRecord extends Sensitive {
  /** The commit changes a protected path, and the operator has not approved that. */
  needsApproval: boolean;
}

const PATHS_NAMED = 10;

/** What `recordSensitive` last found for the commit. It asks only the ledger. */
export function sensitiveAt(
  ledger: Ledger,
  checkout: string,
  sha: string | null | undefined,
): SensitiveRecord {
  const sql = "SELECT found, approved_at FROM gate_sensitive WHERE repository = ? AND sha = ?";
  const row = ledger
    .use(GATE)
    .get<{ found: string; approved_at: number | null }>(sql, identityOf(checkout), sha ?? null);
  const found: Sensitive = row ? JSON.parse(row.found) : { weakened: [], protected: [] };
  return { ...found, needsApproval: found.protected.length > 0 && !row?.approved_at };
}

/** Reads the commit's diff with the repository's settings as they are now, and stores what is sensitive in it. */
export async function recordSensitive(
  ledger: Ledger,
  checkout: string,
  base: string,
  sha: string,
): Promise<SensitiveRecord> {
  const found = await findSensitive(checkout, base, sha);
  const sql = `INSERT INTO gate_sensitive (repository, sha, found) VALUES (?1, ?2, ?3)
    ON CONFLICT DO UPDATE SET found = ?3 WHERE found != ?3`;
  if (found) ledger.use(GATE).run(sql, identityOf(checkout), sha, JSON.stringify(found));
  return sensitiveAt(ledger, checkout, sha);
}

/** The operator's word, for this commit and no later one. */
export function approve(ledger: Ledger, checkout: string, sha: string): void {
  const sql =
    "UPDATE gate_sensitive SET approved_at = ? WHERE repository = ? AND sha = ? AND approved_at IS NULL";
  ledger.use(GATE).run(sql, Date.now(), identityOf(checkout), sha);
}

export function protectedPaths({ protected: paths }: Sensitive): string {
  const more = paths.length > PATHS_NAMED ? `, and ${paths.length - PATHS_NAMED} more` : "";
  return `${paths
    .slice(0, PATHS_NAMED)
    .map((path) => `\`${shownPath(path)}\``)
    .join(", ")}${more}`;
}

/** Markdown for a pull request's body or the round log. Empty when there is nothing to say. */
export function weakenedSection(ledger: Ledger, checkout: string, sha: string | null | undefined): string {
  const record = sensitiveAt(ledger, checkout, sha);
  const isApproved = record.protected.length > 0 && !record.needsApproval;
  const parts = [
    listFor(record.weakened),
    isApproved && `The operator approved the changes to these protected paths: ${protectedPaths(record)}.`,
  ].filter(Boolean);
  return parts.length > 0 ? ["## Changes to tests and checks", ...parts].join("\n\n") : "";
}
