import { loadRepoSettings } from "../../config/repo.ts";
import { checksOf } from "../../git/checks.ts";
import { identityOf } from "../../git/repository.ts";
import { selfLine } from "../../util/shell.ts";
import type { Condition } from "./decision.ts";

const STATES = { running: "pending", passed: "met", failed: "unmet" } as const;

export function checksCondition(checkout: string, sha: string): Condition {
  const name = "checks";
  if (loadRepoSettings(identityOf(checkout)).checks.length === 0) {
    const names = selfLine("repo", checkout, "--check", "COMMAND");
    return {
      name,
      state: "skipped",
      reason: `No checks are named, so the gate ran none. Name them with: ${names}`,
    };
  }
  const checks = checksOf(checkout, sha);
  if (!checks) return { name, state: "skipped", reason: "They run once nothing else keeps the gate shut" };
  return { name, ...checks, state: STATES[checks.state] };
}
