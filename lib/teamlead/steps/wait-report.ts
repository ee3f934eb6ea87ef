import { excerpt } from "../../agents/rows.ts";
import { sealFor } from "../../briefs/report-file.ts";
import { type Program, script } from "../../cli/command.ts";
import { duration, matching, optional, positional, text } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import { type Crew, needsLead, ownWorkers, type Subject, type WorkerStatus, watch } from "../../crew/mod.ts";
import { type Attempt, attemptForReport, latestAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import { canonical } from "../../util/paths.ts";
import { selfLine } from "../../util/shell.ts";
import { carried, LEAD_OPTIONS, type LeadFlags, openLead } from "../lead.ts";
import { adopt, recoverLine } from "../members.ts";

const NAME = "wait-report.sh";
const ONE_WAIT_MS = 100_000;
/** Over all the waits for one report. */
const BUDGET_MS = 5_400_000;

/** The attempt that owes this report. A brief that named none may owe any. */
function attemptOwing({ ledger }: Crew, worker: Worker, path: string): Attempt | undefined {
  return [latestAttempt(ledger, worker), attemptForReport(ledger, path)].find(
    (attempt) =>
      attempt?.worker_id === worker.id && (attempt.report ?? (attempt.state === "open" && path)) === path,
  );
}

async function subjectNamed(crew: Crew, name: string, given: string, flags: LeadFlags): Promise<Subject> {
  const path = canonical(given);
  const briefed = ownWorkers(crew).find((each) => each.name === name && attemptOwing(crew, each, path));
  const [worker] = briefed ? [briefed] : await adopt(crew, [name], flags);
  if (!worker) throw new Fault("unknown_agent", `No running agent is named "${name}"`);
  const attempt = attemptOwing(crew, worker, path);
  const latest = latestAttempt(crew.ledger, worker);
  if (!attempt && latest?.state === "open")
    warn(`${name}'s open brief names another report: ${latest.report}`);
  return { worker, attempt, report: { path, seal: attempt?.seal ?? sealFor(given) }, owesReport: true };
}

/** Charges the wait to the attempt. True when that spends its budget, which then starts afresh. */
function charge({ ledger }: Crew, { attempt, report, outcome }: WorkerStatus, elapsedMs: number): boolean {
  if (!attempt) return false;
  const waited_ms = attempt.waited_ms + Math.round(elapsedMs);
  const found = outcome === "complete" ? { report: report?.path, seal: report?.seal } : {};
  const before = Math.floor(attempt.waited_ms / BUDGET_MS);
  ledger.update("attempts", attempt, { waited_ms, ...found });
  return Math.floor(waited_ms / BUDGET_MS) > before;
}

function ending(
  { outcome, observed, worker }: WorkerStatus,
  isSpent: boolean,
  again: string,
  recovery: string,
): [number, object] {
  const pane = `pane ${worker.pane_id}`;
  const screen = observed && excerpt(observed.view.lines);
  switch (outcome) {
    case "complete":
      return [0, {}];
    case "blocked": {
      const next = `Show the dialog to the operator, who answers it in ${pane}; then: ${again}`;
      return [3, { reason: outcome, dialog: observed?.view.dialog ?? screen, next }];
    }
    case "unsealed": {
      const next = `The file lacks its closing line, and so does ${pane}, so it may be partial. Read both; do not send the brief again on top of it`;
      return [4, { reason: outcome, screen, next }];
    }
    case "out_of_quota": {
      const next = `Give the role to another worker, or after the reset: ${again}`;
      return [1, { reason: outcome, ...observed?.view.limit, next }];
    }
    case "gone": {
      const next = `Give the role to another worker, or bring this one back: ${recovery}`;
      return [1, { reason: outcome, next }];
    }
    case "stalled": {
      const next =
        "It is idle and has written no report. Brief it again with a fresh REPORT, or go on without";
      return [1, { reason: outcome, screen, next }];
    }
    default: {
      const next = `It has had ${BUDGET_MS / 60_000} minutes. Read ${pane}; if it is getting somewhere: ${again}`;
      return [1, isSpent ? { reason: "budget_spent", screen, next } : { reason: "timeout", next: again }];
    }
  }
}

export const WAIT_REPORT: Program = script({
  name: NAME,
  summary: "Wait until a worker's report is whole, or the worker needs the lead.",
  options: {
    agent: positional(text("NAME", "The worker")),
    "report-path": positional(matching("PATH", /^\//, "an absolute path", "The report that its brief names")),
    timeout: optional(duration("s", "How long to wait (default: $TEAMLEAD_WAIT_BUDGET_SEC, or 100)")),
    ...LEAD_OPTIONS,
  },
  notes:
    "Exit 0: the report is there. 1: none yet; `reason` is timeout, budget_spent, stalled, gone or out_of_quota. 2: bad arguments, or Herdr failed. 3: the worker shows a dialog. 4: the file is there without its closing line.",
  exits: { usage: 2, precondition: 2, invalid: 2, tool: 2 },
  async run(flags) {
    const { agent, "report-path": report_path, timeout } = flags;
    const seconds = duration("s", "");
    const timeoutMs = timeout ?? fromEnv(NAME, "TEAMLEAD_WAIT_BUDGET_SEC", seconds) ?? ONE_WAIT_MS;
    const pollMs = fromEnv(NAME, "TEAMLEAD_WAIT_INTERVAL_SEC", seconds);
    const crew = openLead(flags);
    const subject = await subjectNamed(crew, agent, report_path, flags);
    const wakes = (all: WorkerStatus[]): boolean => all.some(needsLead);
    const { standings, elapsedMs } = await watch(crew, [subject], { timeoutMs, pollMs, wakes });
    const [standing] = standings as [WorkerStatus];
    const kept = timeout === undefined ? [] : ["--timeout", String(timeout / 1000)];
    const again = selfLine(agent, report_path, ...kept, ...carried(flags));
    const recovery = recoverLine(flags);
    const [exit, more] = ending(standing, charge(crew, standing, elapsedMs), again, recovery);
    const state = standing.observed?.status ?? "gone";
    const elapsed_seconds = Math.round(elapsedMs / 1000);
    const { pane_id } = subject.worker;
    return {
      exit,
      json: { agent, state, report_path, found: exit === 0, elapsed_seconds, pane_id, ...more },
    };
  },
});
