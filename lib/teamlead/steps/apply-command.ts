import { type Command, command } from "../../cli/command.ts";
import { defaulted, duration, optional, pair, repeated, text, toggle } from "../../cli/options.ts";
import type { BriefOptions } from "../../crew/mod.ts";
import { siblingLine } from "../../util/shell.ts";
import { isoSeconds } from "../../util/text.ts";
import { carried, LEAD_OPTIONS, NOW, openLead, openStore } from "../lead.ts";
import { adopt, membersNamed } from "../members.ts";
import { applyRound, shortfall } from "./apply.ts";
import { CLEAR_MS } from "./assign.ts";
import { dryRun } from "./dry-run.ts";
import { isInline, readRound } from "./round.ts";

/** A paste that has not shown by then is made again, so a shorter deadline could double it. */
const LEAST_SETTLE_MS = 2000;

export const APPLY: Command = command({
  name: "apply",
  summary: "Clear each worker's context and hand it its brief",
  options: {
    assignments: text(
      "FILE|JSON",
      "The output of `plan`, or a map of role to agent. Inline JSON adopts its agents",
    ),
    brief: repeated(pair("ROLE=PATH", "A role's brief; one for each role")),
    common: text("PATH", "COMMON.md, which every worker reads first"),
    task: optional(text("LABEL", "The round's task, for the pane labels and the ledger")),
    "dry-run": toggle("Print the calls that would be made, and make none"),
    "no-clear": toggle("Keep the worker's context, because you have cleared it by hand"),
    "allow-recovery": toggle("Delete a draft in the composer, where the CLI has a safe key for that"),
    resend: toggle("Send a brief again although an earlier run may have delivered it"),
    unchecked: toggle(
      "Type it without recognising the composer, once the screen is still and shows no dialog",
    ),
    now: NOW,
    "composer-settle": defaulted(duration("s", "How long a paste may take to show; 2 s at least"), "2"),
    "start-timeout": defaulted(duration("ms", "How long the turn may take to begin"), "15000"),
    "settle-timeout": defaulted(duration("ms", "How long the clear may take"), String(CLEAR_MS)),
    ...LEAD_OPTIONS,
  },
  notes:
    "Exit 0: every role started. Exit 1: the round was refused (nothing on stdout), or some role's record says why it did not start. Exit 2: bad arguments.\nRepeating the command sends no brief twice.",
  async run(flags) {
    const seats = readRound(flags);
    const { unchecked, resend } = flags;
    if (flags["dry-run"]) {
      const store = openStore(flags);
      const steps = seats.map((seat) => dryRun(store, seat, !flags["no-clear"]));
      return { json: { schema_version: 1, dry_run: true, sent: false, steps } };
    }
    const settleMs = Math.max(LEAST_SETTLE_MS, flags["composer-settle"]);
    const options: BriefOptions = {
      clear: flags["no-clear"] ? undefined : { deadlineMs: flags["settle-timeout"], settleMs, unchecked },
      allowRecovery: flags["allow-recovery"],
      startMs: flags["start-timeout"],
      deadlineMs: flags["start-timeout"],
      settleMs,
      unchecked,
      resend,
    };
    const crew = openLead(flags);
    const names = seats.map(({ agent }) => agent);
    const workers = await (isInline(flags.assignments) ? adopt : membersNamed)(crew, names, flags);
    const staffed = seats.flatMap((seat, at) => (workers[at] ? { ...seat, worker: workers[at] } : []));
    const records = await applyRound(crew, staffed, options);
    const at = flags.now ?? isoSeconds(Date.now());
    const applied = records.map((record) => {
      const { agent, report, started } = record;
      const next =
        started && report ? siblingLine("wait-report.sh", agent, report, ...carried(flags)) : undefined;
      return { ...record, at, next };
    });
    return {
      json: { schema_version: 1, dry_run: false, applied_at: at, applied },
      fault: shortfall(records),
    };
  },
});
