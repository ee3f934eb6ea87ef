import type { Command } from "../cli/command.ts";
import { defaulted, duration, matching } from "../cli/options.ts";
import { messageByKey } from "../ledger/messages.ts";
import { caught, Fault } from "../util/fault.ts";
import { reportPath } from "./folders.ts";
import { takeMail } from "./god.ts";
import { followTeam, isUnread, type MemberStatus, memberStatuses, owesReport } from "./member-status.ts";
import { markNewsToldAfterPrinting, newsOf } from "./news.ts";
import { isLive } from "./tables.ts";
import { godOf, isGodPane, openTeam, requireActive, requireMember, type Team } from "./team.ts";
import { triage } from "./triage.ts";
import { mailLines, RUN, triageLines, verb } from "./verb.ts";

const CONDITION = /^(?:any-report|report:.+|all-reports|blocked|attention|all-terminal)$/;

interface WaitVerdict {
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
function namedIn(until: string): string | undefined {
  return /^report:(.+)$/.exec(until)?.[1];
}

/** Why no report will come from this worker unless the god acts. */
function whyNoReport({ member, outcome, abandoned, taskless }: MemberStatus): string | undefined {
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
  const isAnyLeft = until === "any-report" && !owing.every(whyNoReport);
  const row = (isAnyLeft ? undefined : owing.find(whyNoReport)) ?? (isAllDead ? rows[0] : undefined);
  return row && { verdict: "dead_worker", worker: row.member.name, reason: whyNoReport(row) };
}

/** The wait's verdict, or undefined to go on. For `all-terminal`, the end of the run is the condition being reached. */
export function verdictOf(until: string, rows: MemberStatus[], isActive: boolean): WaitVerdict | undefined {
  if (!isActive && until !== "all-terminal") return { verdict: "inactive_run" };
  return reached(until, rows) ?? unreachable(until, rows);
}

/** Ends the god's wait early for something new to it: a message that may be lost, or an awaited worker's trouble. */
function interruption(team: Team, until: string, rows: MemberStatus[]): WaitVerdict | undefined {
  if (!isGodPane(team, team.crew.caller)) return undefined;
  const isNews = (key: string): boolean =>
    (messageByKey(team.crew.ledger, godOf(team), key)?.state ?? "queued") === "queued";
  const unheard = rows.find((row) => row.inDoubt.length > 0);
  if (unheard) return { verdict: "interrupted", worker: unheard.member.name, reason: "message_unconfirmed" };
  for (const row of awaited(until, rows).filter(({ ready }) => !ready)) {
    const { name: worker, attention_key } = row.member;
    const trouble = newsOf(team, row).find(({ key }) => isNews(key));
    if (trouble) return { verdict: "interrupted", worker, reason: trouble.reason };
    if (attention_key && isNews(attention_key))
      return { verdict: "interrupted", worker, reason: "attention" };
  }
  return undefined;
}

async function waitFor(
  team: Team,
  until: string,
  timeoutMs: number,
): Promise<{ rows: MemberStatus[]; elapsedMs: number; verdict: WaitVerdict }> {
  let verdict: WaitVerdict | undefined;
  const decide = (rows: MemberStatus[]): boolean => {
    verdict = verdictOf(until, rows, team.run.lifecycle === "active") ?? interruption(team, until, rows);
    return verdict !== undefined;
  };
  const started = performance.now();
  const followed = await caught(() => followTeam(team, { timeoutMs, until: decide }));
  if (!(followed instanceof Fault))
    return { ...followed, rows: followed.statuses, verdict: verdict ?? { verdict: "timeout" } };
  // Herdr has failed, but the ledger and the sealed reports may be enough to decide.
  const rows = memberStatuses(team, []);
  if (!decide(rows) || !verdict) throw followed;
  return { rows, verdict, elapsedMs: performance.now() - started };
}

export const WAIT: Command = verb({
  name: "wait",
  summary: "Wait until a condition holds, and deliver queued messages meanwhile",
  options: {
    until: matching(
      "CONDITION",
      CONDITION,
      "any-report, report:<worker>, all-reports, blocked, attention or all-terminal",
      "any-report (an unread one), report:<worker>, all-reports, blocked, attention or all-terminal",
    ),
    timeout: defaulted(duration("s", "How long to wait"), "300"),
    run: RUN,
  },
  notes: [
    "Exit 0: reached. 1: an error, or the run had already ended.",
    "2: not yet, from a timeout or because an awaited worker newly needs the god.",
    "3: a needed worker failed, was orphaned, stalled, had its turn fail, ran out of quota, has no task or was never launched. 4: the run ended meanwhile.",
  ].join("\n"),
  async answer({ until, timeout, run: dir }) {
    const team = requireActive(openTeam(dir));
    const { run } = team;
    const name = namedIn(until);
    if (name) requireMember(team, name);
    const { rows, verdict, elapsedMs } = await waitFor(team, until, timeout);
    const { mail, more } = await takeMail(team);
    markNewsToldAfterPrinting(team, rows);
    const reports = rows
      .filter(isUnread)
      .map(({ member }) => ({ worker: member.name, path: reportPath(run, member.name) }));
    // A worker that has only just come to rest may be between two steps, so it is listed only once it has stalled.
    const findings = rows.flatMap((row) =>
      triage(run, row).filter(({ code }) => code !== "stopped_not_done" || row.outcome === "stalled"),
    );
    const owing = rows.filter(owesReport).map(({ member }) => member.name);
    const detail = [verdict.worker, verdict.reason].filter(Boolean).join(", ");
    return {
      exit: EXITS[verdict.verdict],
      json: {
        ...verdict,
        until,
        elapsed_ms: Math.round(elapsedMs),
        unread: reports,
        owing,
        triage: findings,
        messages: mail,
        more_messages: more || undefined,
      },
      lines: [
        `${verdict.verdict}: ${until}${detail && ` (${detail})`}`,
        ...reports.map(({ worker, path }) => `unread report of ${worker}: ${path}`),
        owing.length > 0 ? `no report yet: ${owing.join(", ")}` : "no report is owed",
        ...triageLines(findings),
        ...mailLines(mail, more),
      ],
    };
  },
});
