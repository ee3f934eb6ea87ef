import { isUnread, type MemberStatus, owesReport } from "./member-status.ts";
import { isLive } from "./tables.ts";

export const CONDITION = /^(?:any-report|report:.+|all-reports|blocked|attention|all-terminal)$/;

export interface WaitVerdict {
  verdict: "reached" | "timeout" | "interrupted" | "dead_worker" | "inactive_run";
  worker?: string;
  reason?: string;
}

export const EXITS: Record<WaitVerdict["verdict"], number> = {
  reached: 0,
  timeout: 2,
  interrupted: 2,
  dead_worker: 3,
  inactive_run: 4,
};

/** The worker that `report:<worker>` names. */
export function namedIn(until: string): string | undefined {
  return /^report:(.+)$/.exec(until)?.[1];
}

/** Why no report will come from this worker unless the god acts. */
function hopeless({ member, outcome, abandoned, taskless }: MemberStatus): string | undefined {
  if (!isLive(member)) return member.lifecycle;
  if (abandoned) return "not_launched";
  if (taskless && outcome === "stalled") return "no_task";
  return outcome === "stalled" || outcome === "out_of_quota" || outcome === "failed" ? outcome : undefined;
}

/** The workers whose reports a condition asks for. One that was killed, or has no task, owes none. */
export function awaited(until: string, rows: MemberStatus[]): MemberStatus[] {
  const name = namedIn(until);
  if (name) return rows.filter(({ member }) => member.name === name);
  if (until !== "any-report" && until !== "all-reports") return [];
  const kept = rows.filter((row) => row.ready || owesReport(row));
  return kept.length > 0 ? kept : rows;
}

function reached(until: string, rows: MemberStatus[]): WaitVerdict | undefined {
  const first = (holds: (row: MemberStatus) => unknown): WaitVerdict | undefined => {
    const row = rows.find(holds);
    return row && { verdict: "reached", worker: row.member.name };
  };
  if (until === "any-report") return first(isUnread);

  if (until === "blocked") return first(({ dialog }) => dialog);
  if (until === "attention") return first(({ member }) => member.attention && isLive(member));
  const holds =
    until === "all-terminal"
      ? rows.every(({ member }) => !isLive(member))
      : awaited(until, rows).every(({ ready }) => ready);
  return holds && rows.length > 0 ? { verdict: "reached", worker: namedIn(until) } : undefined;
}

function unreachable(until: string, rows: MemberStatus[]): WaitVerdict | undefined {
  const owing = awaited(until, rows).filter(({ ready }) => !ready);
  const isAllDead = rows.every(({ member }) => !isLive(member));
  const isAnyLeft = until === "any-report" && !owing.every(hopeless);
  const row = (isAnyLeft ? undefined : owing.find(hopeless)) ?? (isAllDead ? rows[0] : undefined);
  return row && { verdict: "dead_worker", worker: row.member.name, reason: hopeless(row) };
}

/** Undefined while the wait should go on. The kill that ends a run is also what makes all workers terminal. */
export function verdictOf(until: string, rows: MemberStatus[], isActive: boolean): WaitVerdict | undefined {
  if (!isActive && until !== "all-terminal") return { verdict: "inactive_run" };
  return reached(until, rows) ?? unreachable(until, rows);
}
