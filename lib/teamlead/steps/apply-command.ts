import { profileOf } from "../../agents/profile-of.ts";
import { type Command, command } from "../../cli/command.ts";
import { defaulted, duration, optional, pair, repeated, text, toggle } from "../../cli/options.ts";
import type { Settings } from "../../config/settings.ts";
import { type BriefOptions, PASTE_SETTLE_MS, START_MS } from "../../crew/mod.ts";
import { socketPath } from "../../herdr/caller.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { servingWorkers } from "../../ledger/workers.ts";
import { shellLine, siblingLine } from "../../util/shell.ts";
import { isoSeconds } from "../../util/text.ts";
import { carried, LEAD_OPTIONS, NOW, openLead, openStore } from "../lead.ts";
import { adopt, membersNamed } from "../members.ts";
import { applyRound, shortfall } from "./apply.ts";
import { CLEAR_MS, paneLabel } from "./assign.ts";
import { isInline, type RoundRole, readRound } from "./round.ts";

const PANE = "PANE-ID-RESOLVED-AT-RUN-TIME";

const call = (method: string, ...words: string[]): { argv: string[]; shell: string } => ({
  argv: [method, PANE, ...words],
  shell: shellLine(method, PANE, ...words),
});

/** The calls on Herdr's socket that one hand-over would make. It calls nothing and writes nothing. */
export function dryRun(
  store: { ledger: Ledger; settings: Settings },
  seat: RoundRole,
  clears: boolean,
): object {
  const { role, agent: name, brief } = seat;
  const known = [...servingWorkers(store.ledger, socketPath()), ...store.settings.agents];
  const kind = known.find((each) => each.name === name)?.kind ?? "unknown";
  const profile = profileOf(store.settings, { kind, name });
  const send = (line: string, method = "pane.send_input"): object[] => [
    call(method, line),
    call("pane.read"),
    call("pane.send_keys", "enter"),
    call("pane.read"),
  ];
  const clear = send(
    profile.clearCommand ?? "CLEAR-COMMAND-RESOLVED-AT-RUN-TIME",
    profile.typesCommands ? "pane.send_text" : undefined,
  );
  return {
    role,
    agent: name,
    kind,
    pane_id: PANE,
    brief: seat.briefPath,
    common: seat.commonPath,
    frozen: brief.path,
    prompt: brief.line,
    commands: [
      ...["pane.get", "pane.process_info", "pane.read"].map((method) => call(method)),
      ...(clears ? clear : []),
      ...send(brief.line),
      call("pane.rename", paneLabel(store.settings, name, brief)),
    ],
    conditional_commands: [
      {
        ...call("pane.send_keys", "enter"),
        when: "the text is still in the composer and no dialog shows; twice at most",
      },
      ...(profile.clearComposerKeys
        ? [
            {
              ...call("pane.send_keys", ...profile.clearComposerKeys),
              when: "--allow-recovery, and the composer holds a draft",
            },
          ]
        : []),
    ],
  };
}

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
    "composer-settle": defaulted(
      duration("s", "How long a paste may take to show; never less than the default"),
      String(PASTE_SETTLE_MS / 1000),
    ),
    "start-timeout": defaulted(duration("ms", "How long the turn may take to begin"), String(START_MS)),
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
    // A paste that has not shown by then is made again, so a shorter deadline could double it.
    const settleMs = Math.max(PASTE_SETTLE_MS, flags["composer-settle"]);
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
