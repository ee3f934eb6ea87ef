import type { Ledger } from "../../ledger/ledger.ts";
import {
  approve,
  protectedPaths,
  recordSensitive,
  type SensitiveRecord,
  sensitiveAt,
} from "../weakened/record.ts";
import type { Merge } from "./checks.ts";
import type { Condition } from "./decision.ts";

/** Reads what is sensitive in the branch's tip, and stores an approval that is for that commit. */
export async function readSensitive(
  ledger: Ledger,
  { checkout, base, sha }: Merge,
  approved?: string,
): Promise<SensitiveRecord> {
  await recordSensitive(ledger, checkout, base, sha);
  if (approved && sha.startsWith(approved.toLowerCase())) approve(ledger, checkout, sha);
  return sensitiveAt(ledger, checkout, sha);
}

/** There is no such condition for a commit that changes no protected path. */
export function protectedCondition(
  record: SensitiveRecord | undefined,
  sha: string | undefined,
): Condition[] {
  if (!record?.protected.length) return [];
  const [state, approval] = record.needsApproval
    ? (["unmet", "has not"] as const)
    : (["met", "has"] as const);
  const reason = `${sha} changes ${protectedPaths(record)}, and the operator ${approval} approved that`;
  return [{ name: "protected", state, reason }];
}
