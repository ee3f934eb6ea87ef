import { type Entry, entryOf, type State } from "../board/entry.ts";
import type { Feed } from "../board/feed.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { followTeam, isStoppedNotDone, type MemberStatus, teamNow } from "./member-status.ts";
import type { Team } from "./team.ts";
import { triage } from "./triage.ts";

/** The board shows these in its own way. */
const SHOWN: ErrorCode[] = ["attention", "blocked", "out_of_quota", "turn_failed"];

function stateOf(row: MemberStatus, seen: State | undefined): State {
  const { lifecycle, attention } = row.member;
  if (lifecycle === "pending") return seen === "blocked" ? seen : row.abandoned ? "failed" : "starting";
  if (lifecycle !== "running") return lifecycle;
  return row.outcome === "stalled" && isStoppedNotDone(row) && !attention ? "stalled" : (seen ?? "unknown");
}

function teamEntry({ crew, run }: Team, row: MemberStatus): Entry {
  const { member, worker, report, ready, read } = row;
  const core = worker && entryOf(crew.ledger, worker, row);
  const state = stateOf(row, core?.state);
  // A worker is at rest for a moment between any two turns, so only a stall is worth a note.
  const findings = triage(run, row).filter(
    ({ code }) => !SHOWN.includes(code) && (code !== "stopped_not_done" || state === "stalled"),
  );
  return {
    ...core,
    key: `member ${member.id}`,
    name: member.name,
    workflow: "team",
    team: { name: run.name, dir: run.dir },
    kind: member.kind,
    state,
    task: member.task ?? member.role,
    branch: member.branch,
    report: report && { ...report, state: ready ? (read ? "read" : "unread") : "partial" },
    queued: row.queued,
    attention: (member.lifecycle === "running" && member.attention) || undefined,
    notes: [...(core?.notes ?? []), ...findings.map(({ message }) => message)],
  };
}

export function teamFeed(team: Team): Feed {
  const entriesOf = (rows: MemberStatus[]): Entry[] => rows.map((row) => teamEntry(team, row));
  return {
    key: team.run.dir,
    look: async () => entriesOf(await teamNow(team)),
    follow: (show) => followTeam(team, { timeoutMs: Infinity, until: (rows) => !show(entriesOf(rows)) }),
  };
}
