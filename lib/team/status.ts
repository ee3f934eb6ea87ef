import type { Command } from "../cli/command.ts";
import { optional, positional, text } from "../cli/options.ts";
import { paneOf } from "../crew/mod.ts";
import { selfLine } from "../util/shell.ts";
import { mailCount } from "./god.ts";
import { isStoppedNotDone, type MemberStatus, teamNow } from "./member-status.ts";
import { godOf, openTeam, type Team } from "./team.ts";
import { triage } from "./triage.ts";
import { type Answer, misuse, RUN, table, triageLines, verb } from "./verb.ts";

function reportWord(row: MemberStatus): string {
  if (row.ready) return row.read ? "read" : "unread";
  if (row.taskless) return "no task";
  return isStoppedNotDone(row) ? "STOPPED-NOT-DONE" : row.report ? "partial" : "";
}

export async function statusOfTeam(team: Team): Promise<Answer> {
  const { run } = team;

  const rows = await teamNow(team);
  const isActive = run.lifecycle === "active";
  const godsPane = isActive ? paneOf(await team.crew.herdr.lastSession(), godOf(team)) : undefined;
  const isGodGone = isActive && !godsPane;
  const workers = rows.map((row) => {
    const { name, agent, lifecycle, role, task, cwd, branch, adopted, attention } = row.member;
    return {
      worker: name,
      agent,
      status:
        lifecycle === "pending"
          ? lifecycle
          : (row.observed?.status ?? (lifecycle === "running" ? "unknown" : "gone")),
      last_report_time_unix_secs: row.report ? Math.floor(row.report.modifiedAt / 1000) : null,
      lifecycle,
      role,
      task,
      pane_id: row.worker?.pane_id || null,
      cwd,
      branch,
      adopted: Boolean(adopted),
      report: reportWord(row) || null,
      attention: attention !== null,
      queued: row.queued,
    };
  });
  const findings = rows.flatMap((row) => triage(run, row));
  const { pane_id } = godsPane ?? godOf(team);
  const waiting = mailCount(team);
  const next = isGodGone ? selfLine("spawn", "--resume", run.dir, "--take-over") : undefined;
  const lines = [
    `team ${run.name} (${run.topology}, ${run.lifecycle}): ${run.dir}`,
    ...table([
      ["worker", "agent", "lifecycle", "status", "report", "queued", "pane", "branch", "task"],
      ...workers.map((each) => [
        each.worker,
        each.agent,
        each.lifecycle,
        each.status,
        each.report,
        String(each.queued),
        each.pane_id,
        each.branch,
        each.task,
      ]),
    ]),
    ...triageLines(findings),
    ...(waiting > 0 ? [`Messages for the god: ${waiting}; its inbox prints them`] : []),
    ...(next ? [`The god's pane ${pane_id} is gone`, `  next: ${next}`] : []),
  ];
  const notice = workers.map((each) => `${each.worker}: ${each.report ?? each.status}`).join(", ");
  const god = { pane_id, gone: isGodGone, queued: waiting, next };
  return {
    json: {
      team: run.name,
      lifecycle: run.lifecycle,
      workers,
      run: run.dir,
      topology: run.topology,
      god,
      triage: findings,
    },
    lines,
    notice,
  };
}

export const STATUS: Command = verb({
  name: "status",
  summary: "Show each worker's state, and what needs doing about it",
  options: { dir: positional(optional(text("DIR", "The run's folder; the same as --run"))), run: RUN },
  async answer({ dir, run }) {
    if (dir && run) throw misuse("status", "Give the run's folder once");
    return await statusOfTeam(openTeam(dir ?? run));
  },
});
