import type { Forge } from "../../forge/forge.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import {
  approve,
  protectedPaths,
  recordSensitive,
  type SensitiveRecord,
  sensitiveAt,
} from "../weakened/record.ts";
import type { Condition } from "./decision.ts";

interface Request {
  checkout: string;
  forge: Forge;
  base?: string;
  approve?: string;
}

/** Reads what is sensitive in the branch's tip, and stores the approval that the request gives for that commit. */
export async function readSensitive(ledger: Ledger, request: Request, sha: string): Promise<SensitiveRecord> {
  const { checkout, forge } = request;
  const base = await forge.base(request.base);
  await forge.baseTip(base);
  await recordSensitive(ledger, checkout, base.ref, sha);
  if (request.approve && sha.startsWith(request.approve.toLowerCase())) approve(ledger, checkout, sha);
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
