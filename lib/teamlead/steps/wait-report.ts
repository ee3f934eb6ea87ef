import { excerpt } from "../../agents/rows.ts";
import { sealFor } from "../../briefs/report-file.ts";
import { type Program, script } from "../../cli/command.ts";
import { duration, matching, optional, positional, text, toggle } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import {
  type Assignment,
  adviceFor,
  type Crew,
  DEFAULT_WAIT_MS,
  follow,
  needsLead,
  type Outcome,
  ownWorkers,
  type WorkerStatus,
} from "../../crew/mod.ts";
import { type Attempt, attemptForReport, latestAttempt } from "../../ledger/attempts.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import { canonical } from "../../util/paths.ts";
import { selfLine } from "../../util/shell.ts";
import { carried, LEAD_OPTIONS, type LeadFlags, openLead } from "../lead.ts";
import { adopt, recoverLine } from "../members.ts";
import { resumeQuestion } from "../reports/send-back.ts";
import { acceptedText } from "../reports/store.ts";
import { type Acceptance, acceptReport } from "./accept-report.ts";

const NAME = "wait-report.sh";
/** Over all the waits for one report. */
const BUDGET_MS = 5_400_000;

/** The worker's attempt whose report is at `path`. An open brief that names no report matches any path. */
function attemptOwing({ ledger }: Crew, worker: Worker, path: string): Attempt | undefined {
  return [latestAttempt(ledger, worker), attemptForReport(ledger, path)].find(
    (attempt) =>
      attempt?.worker_id === worker.id && (attempt.report ?? (attempt.state === "open" && path)) === path,
  );
}

async function assignmentOf(crew: Crew, name: string, given: string, flags: LeadFlags): Promise<Assignment> {
  const path = canonical(given);
  const briefed = ownWorkers(crew).find((each) => each.name === name && attemptOwing(crew, each, path));
  const [worker] = briefed ? [briefed] : await adopt(crew, [name], flags);
  if (!worker) throw new Fault("unknown_agent", `No running agent is named "${name}"`);
  const attempt = attemptOwing(crew, worker, path);
  const latest = latestAttempt(crew.ledger, worker);
  if (!attempt && latest?.state === "open")
    warn(`${name}'s open brief names another report: ${latest.report}`);
  return { worker, attempt, expects: { path, seal: attempt?.seal ?? sealFor(given) } };
}

/** Adds this wait to the attempt's total. True each time that total passes another `BUDGET_MS`. */
function recordWait(
  { ledger }: Crew,
  { attempt, expects, outcome }: WorkerStatus,
  elapsedMs: number,
): boolean {
  if (!attempt) return false;
  const waited_ms = attempt.waited_ms + Math.round(elapsedMs);
  const found = outcome === "complete" ? { report: expects?.path, seal: expects?.seal } : {};
  const before = Math.floor(attempt.waited_ms / BUDGET_MS);
  ledger.update("attempts", attempt, { waited_ms, ...found });
  return Math.floor(waited_ms / BUDGET_MS) > before;
}

interface Waited {
  status: WorkerStatus;
  elapsedMs: number;
  isSpent: boolean;
  acceptance?: Acceptance;
}

/** Waits for the report, and for each correction of it that is asked for. */
async function awaitReport(
  crew: Crew,
  find: () => Promise<Assignment>,
  { timeoutMs, pollMs, asks }: { timeoutMs: number; pollMs: number | undefined; asks: boolean },
): Promise<Waited> {
  for (let elapsedMs = 0; ; ) {
    const assignment = await find();
    if (asks) await resumeQuestion(crew, assignment.worker, assignment.attempt);
    // Accepted reports are kept in the ledger, so the file is no longer needed.
    const isFrozen = acceptedText(crew.ledger, assignment.attempt) !== undefined;
    const until = (all: WorkerStatus[]): boolean => isFrozen || all.some(needsLead);
    const left = Math.max(0, timeoutMs - elapsedMs);
    const followed = await follow(crew, () => [assignment], { timeoutMs: left, pollMs, until });
    const [seen] = followed.statuses as [WorkerStatus];
    const status: WorkerStatus = isFrozen ? { ...seen, outcome: "complete" } : seen;
    const { worker, attempt, outcome } = status;
    const isSpent = recordWait(crew, status, followed.elapsedMs);
    const began = performance.now();
    const acceptance =
      outcome === "complete" && attempt ? await acceptReport(crew, worker, attempt, asks) : undefined;
    elapsedMs += followed.elapsedMs + performance.now() - began;
    if (acceptance?.question !== "open") return { status, elapsedMs, isSpent, acceptance };
    if (elapsedMs >= timeoutMs) return { status: { ...status, outcome: "working" }, elapsedMs, isSpent };
  }
}

const EXITS: Partial<Record<Outcome, number>> = { complete: 0, blocked: 3, unsealed: 4 };

/** Why there is no report, and what to do about it. */
function explain(status: WorkerStatus, isSpent: boolean, wait: string, recover: string): object {
  const { outcome, observed, worker, dialog, limit, failure } = status;
  if (outcome === "complete" || outcome === "settled") return {};
  const screen = observed && !dialog && !limit ? excerpt(observed.view.lines) : undefined;
  if (outcome === "working" || outcome === "resting") {
    const next = `It has had ${BUDGET_MS / 60_000} minutes. Read pane ${worker.pane_id}; if it is getting somewhere: ${wait}`;
    return isSpent ? { reason: "budget_spent", screen, next } : { reason: "timeout", next: wait };
  }
  const next = adviceFor(outcome === "failed" ? (failure?.remedy ?? "hand_on") : outcome, worker.pane_id, {
    wait,
    recover,
    afterReset: wait,
    nudge: "brief it again, with a fresh REPORT",
    replace: "plan and apply the role without this worker",
  });
  return { reason: outcome, dialog, ...limit, ...failure, screen, next };
}

export const WAIT_REPORT: Program = script({
  name: NAME,
  summary: "Wait until a worker's report is whole, or the worker needs the lead.",
  options: {
    agent: positional(text("NAME", "The worker")),
    "report-path": positional(matching("PATH", /^\//, "an absolute path", "The report that its brief names")),
    timeout: optional(duration("s", "How long to wait (default: $TEAMLEAD_WAIT_BUDGET_SEC, or 100)")),
    "send-back": toggle("Ask the worker to correct a report that the gate would refuse, and wait for that"),
    ...LEAD_OPTIONS,
  },
  notes:
    "Exit 0: the report is there; `problems`, if any, say why the gate would refuse it. 1: none yet; `reason` is timeout, budget_spent, stalled, failed, gone or out_of_quota. 2: bad arguments, or Herdr failed. 3: the worker shows a dialog. 4: the file is there without its closing line.",
  exits: { usage: 2, precondition: 2, invalid: 2, tool: 2 },
  async run(flags) {
    const { agent, "report-path": report_path, timeout } = flags;
    const seconds = duration("s", "");
    const timeoutMs = timeout ?? fromEnv(NAME, "TEAMLEAD_WAIT_BUDGET_SEC", seconds) ?? DEFAULT_WAIT_MS;
    const pollMs = fromEnv(NAME, "TEAMLEAD_WAIT_INTERVAL_SEC", seconds);
    const crew = openLead(flags);
    const asks = flags["send-back"];
    const find = (): Promise<Assignment> => assignmentOf(crew, agent, report_path, flags);
    const { status, elapsedMs, isSpent, acceptance } = await awaitReport(crew, find, {
      timeoutMs,
      pollMs,
      asks,
    });
    const { question, ...judged } = acceptance ?? {};
    const kept = timeout === undefined ? [] : ["--timeout", String(timeout / 1000)];
    const line = (sendsBack: boolean): string =>
      selfLine(agent, report_path, ...kept, ...(sendsBack ? ["--send-back"] : []), ...carried(flags));
    const more = {
      ...judged,
      next: question === "possible" ? line(true) : undefined,
      ...explain(status, isSpent, line(asks), recoverLine(flags)),
    };
    const exit = EXITS[status.outcome] ?? 1;
    const state = status.observed?.status ?? "gone";
    const elapsed_seconds = Math.round(elapsedMs / 1000);
    const { pane_id } = status.worker;
    return {
      exit,
      json: { agent, state, report_path, found: exit === 0, elapsed_seconds, pane_id, ...more },
    };
  },
});
