import type { Command } from "../cli/command.ts";
import { count, optional, positional, text, toggle } from "../cli/options.ts";
import { caught, Fault } from "../util/fault.ts";
import { afterPrinting, warn } from "../util/output.ts";
import { isoSeconds } from "../util/text.ts";
import { reportPath } from "./folders.ts";
import { takeMail } from "./god.ts";
import { isStoppedNotDone, type MemberStatus, memberStatuses, teamNow } from "./member-status.ts";
import { markNewsToldAfterPrinting } from "./news.ts";
import { readReport } from "./reports.ts";
import { memberInPane, openTeam, requireMember, type Team } from "./team.ts";
import { triage } from "./triage.ts";
import { mailLines, RUN, triageLines, verb } from "./verb.ts";

/** The members' statuses. If Herdr is down, it falls back to what the ledger and the report files show. */
async function statusesOrFiles(team: Team): Promise<MemberStatus[]> {
  const rows = await caught(() => teamNow(team));
  if (!(rows instanceof Fault)) return rows;
  if (!rows.code.startsWith("herdr_")) throw rows;
  warn(`${rows.message}, so idle workers are not marked`);
  return memberStatuses(team, []);
}

function lineOf(row: MemberStatus): string {
  const { member, report, ready, read } = row;
  const state = ready ? "REPORT" : isStoppedNotDone(row) ? "STOPPED-NOT-DONE" : report ? "PARTIAL" : "-";
  const marks = report ? [isoSeconds(report.modifiedAt), read ? "read" : "unread"] : ["-", "-"];
  return [member.name, state, ...marks, member.attention ? "ATTENTION" : "-"].join("\t");
}

export const INBOX: Command = verb({
  name: "inbox",
  summary: "List each worker's report, and print the messages that wait for the god",
  options: { unread: toggle("Leave out workers whose report has been read and who need nothing"), run: RUN },
  notes:
    "The columns are the worker, REPORT, PARTIAL or STOPPED-NOT-DONE, the report's time, read or unread, and ATTENTION.",
  async answer({ unread, run: dir }) {
    const team = openTeam(dir);
    const { run } = team;

    const all = await statusesOrFiles(team);
    const { mail, more } = await takeMail(team);
    const textsOf = ({ member }: MemberStatus): string[] =>
      mail.filter(({ from }) => from === member.name).map(({ text }) => text);
    const rows = all.filter(
      (row) => !unread || !(row.ready && row.read) || triage(run, row).length + textsOf(row).length > 0,
    );
    markNewsToldAfterPrinting(team, rows);
    const json = rows.map((row) => ({
      worker: row.member.name,
      report_present: row.report !== undefined,
      report_ready: row.ready,
      report_mtime_ms: row.report ? Math.floor(row.report.modifiedAt) : null,
      attention: row.member.attention !== null,
      read: row.read,
      stopped_not_done: isStoppedNotDone(row),
      report_path: reportPath(run, row.member.name),
      lifecycle: row.member.lifecycle,
      triage: triage(run, row),
      messages: textsOf(row),
    }));
    const findings = json.flatMap((entry) => entry.triage);
    const others = mail.filter(({ from }) => !all.some(({ member }) => member.name === from));
    const rest = { worker: null, messages: others.map(({ text }) => text), more_messages: more };
    return {
      json: others.length + more > 0 ? [...json, rest] : json,
      lines: [...rows.map(lineOf), ...triageLines(findings), ...mailLines(mail, more)],
    };
  },
});

export const REPORT: Command = verb({
  name: "report",
  summary: "Print a report's path or its first lines, and mark that version as read",
  options: {
    worker: positional(text("WORKER", "Whose report")),
    head: optional(count("Print at most this many lines, in place of the path")),
    run: RUN,
  },
  async answer({ worker, head, run }) {
    const team = openTeam(run);
    const {
      path,
      file,
      text: start,
      cut,
      markRead,
    } = await readReport(team, requireMember(team, worker), head);
    // If another worker reads the report, it stays unread, so that the god's wait still returns it.
    if (!memberInPane(team, team.crew.caller)) afterPrinting.push(markRead);
    if (cut) warn(`The report goes on in ${path}`);
    if (!file.sealed) warn("The report lacks its closing line, so it may be unfinished");
    const facts = { report_mtime_ms: Math.floor(file.modifiedAt), sealed: file.sealed };
    return { json: { ok: true, worker, path, ...facts, text: start, cut }, lines: [start ?? path] };
  },
});
