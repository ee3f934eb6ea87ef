import type { Command } from "../../cli/command.ts";
import { count, optional, positional, text } from "../../cli/options.ts";
import { afterPrinting, warn } from "../../util/output.ts";
import { readReport } from "../reports.ts";
import { memberInPane, openTeam, requireMember } from "../team.ts";
import { RUN, verb } from "./verb.ts";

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
    // A peer's reading must not hide the report from the god's wait.
    if (!memberInPane(team, team.crew.caller)) afterPrinting.push(markRead);
    if (cut) warn(`The report goes on in ${path}`);
    if (!file.sealed) warn("The report lacks its closing line, so it may be unfinished");
    const facts = { report_mtime_ms: Math.floor(file.modifiedAt), sealed: file.sealed };
    return { json: { ok: true, worker, path, ...facts, text: start, cut }, lines: [start ?? path] };
  },
});
