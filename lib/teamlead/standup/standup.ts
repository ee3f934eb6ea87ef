import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import question from "../../../templates/standup.md" with { type: "text" };
import { freeze } from "../../briefs/freeze.ts";
import { pointerTo } from "../../briefs/pointer.ts";
import { sealFor } from "../../briefs/report-file.ts";
import { fill } from "../../briefs/template.ts";
import {
  type Assignment,
  type Crew,
  deliver,
  follow,
  needsLead,
  ownWorkers,
  readyToType,
  reportOf,
  unfinishedAttempt,
  type WorkerStatus,
  withPaneLock,
} from "../../crew/mod.ts";
import { type Attempt, latestAttempt } from "../../ledger/attempts.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault, isOutage } from "../../util/fault.ts";
import { readText } from "../../util/input.ts";
import { canonical } from "../../util/paths.ts";
import { isoSeconds, oneLine } from "../../util/text.ts";
import type { Team } from "../members.ts";

export interface Answer {
  done: string;
  plan: string;
  blocked: string;
}

/** Several times the words that were asked for. */
const CELL_LIMIT = 400;

export function cell(text: string): string {
  const line = oneLine(text);
  return line.length <= CELL_LIMIT ? line : `${line.slice(0, CELL_LIMIT).toWellFormed()}…`;
}

/** Reads the fields in any letter case and behind Markdown decoration. Other lines are ignored. */
function parseAnswer(text: string): Answer | undefined {
  const field = (name: string): string | undefined => {
    const found = new RegExp(`^[ \\t>#*_\`-]*${name}[*_\`]*[:：][*_\`]*(.*)$`, "im").exec(text)?.[1];
    return found === undefined ? undefined : cell(found);
  };
  const [done, plan, blocked] = ["done", "plan", "blocked"].map(field);
  if (done === undefined || plan === undefined || blocked === undefined) return undefined;
  return { done, plan, blocked };
}

const KEY = "standup:";
/**
 * A repeat within this time, with nothing else sent since, reads the answer to the earlier question and asks no
 * new one.
 */
const STANDS_MS = 600_000;

/**
 * A new path for the answer, in a folder that a sandboxed worker can write: beside its last report, or a temporary
 * one.
 */
function freshPath(crew: Crew, worker: Worker, folder: string | undefined): string {
  const report = latestAttempt(crew.ledger, worker)?.report;
  const home = folder ?? (report ? dirname(report) : mkdtempSync(join(tmpdir(), "standup-")));
  return join(canonical(home), `standup-${worker.id}-${Date.now().toString(36)}.md`);
}

/**
 * Asks one worker that is at rest, and gives what to wait for; otherwise it throws the reason why not.
 * The question opens no attempt, so whatever brief the worker holds stays as it is.
 */
export function ask(crew: Crew, worker: Worker, folder: string | undefined): Promise<Assignment> {
  return withPaneLock(worker, async () => {
    const last = latestDelivery(crew.ledger, worker);
    const stands = last?.key.startsWith(KEY) && Date.now() - last.at < STANDS_MS ? last : undefined;
    const observed = stands ? undefined : await readyToType(crew, worker, {});
    if (observed?.view.limit) throw new Fault("out_of_quota", observed.view.limit.banner);
    if (observed?.view.background) throw new Fault("agent_busy", `${worker.name} has a command running`);
    const path = stands?.key.slice(KEY.length) ?? freshPath(crew, worker, folder);
    const asked = path.replace(/\.md$/, "-question.md");
    freeze(asked, fill(question, { REPORT: path }).text);
    const line = pointerTo(asked, "Standup from the team lead.");
    await deliver(crew, worker, { key: KEY + path, line }, observed);
    return { worker, attempt: undefined, expects: { path, seal: sealFor(path) } };
  });
}

export interface StandupRow extends Answer {
  agent: string;
  roles: string;
  /** `silent`: asked, and no answer could be read. */
  source: "answered" | "unasked" | "silent";
  note: string;
  /** What its pane asks a person. */
  dialog?: { pane_id: string; text: string };
}

/** How a row says why its worker gave no answer, by a fault's code or a wait's outcome. */
const NOTES: Record<string, string> = {
  agent_busy: "busy",
  agent_blocked: "at a dialog",
  blocked: "at a dialog",
  composer_occupied: "has a draft",
  out_of_quota: "out of quota",
  worker_gone: "gone",
  worker_replaced: "gone",
  gone: "gone",
  failed: "its turn failed",
  unknown_agent: "not running",
  serves_another: "serves another lead",
  complete: "unreadable answer",
  unsealed: "unreadable answer",
};
const HELD_UP = ["at a dialog", "out of quota", "gone"];

function workOf({ role, task, branch }: Attempt): string {
  return [role, task && `#${task.replace(/^#+/, "")}`, branch && `on ${branch}`].filter(Boolean).join(" ");
}

function fromLedger(crew: Crew, worker: Worker, source: StandupRow["source"], note: string): StandupRow {
  const latest = latestAttempt(crew.ledger, worker);
  const hasReported = reportOf(latest)?.whole;
  const sql = "SELECT * FROM attempts WHERE worker_id = ? AND state = 'completed' ORDER BY id DESC LIMIT 1";
  const finished = hasReported ? latest : crew.ledger.get<Attempt>(sql, worker.id);
  const open = latest?.state === "open" && !hasReported ? latest : undefined;
  return {
    agent: worker.name,
    roles: worker.role ?? "",
    done: finished ? cell(`Reported as ${workOf(finished)}`) : "",
    plan: open ? cell(`${workOf(open)}, since ${isoSeconds(open.opened_at)}`) : "",
    blocked: HELD_UP.includes(note) ? note : "",
    source,
    note,
  };
}

function withDialog(row: StandupRow, { pane_id }: Worker, text: unknown): StandupRow {
  return typeof text === "string" ? { ...row, dialog: { pane_id, text } } : row;
}

async function rowOf(crew: Crew, { worker, report, outcome, dialog }: WorkerStatus): Promise<StandupRow> {
  const text =
    report && (await caught(async () => readText(report.path, { what: "answer", code: "report_error" })));
  const answer = typeof text === "string" ? parseAnswer(text) : undefined;
  if (!answer)
    return withDialog(fromLedger(crew, worker, "silent", NOTES[outcome] ?? "no answer"), worker, dialog);
  return { agent: worker.name, roles: worker.role ?? "", ...answer, source: "answered", note: "" };
}

/** Asks every idle member at once, and takes the others' rows from the ledger. Nobody is cleared or interrupted. */
export async function holdStandup(
  crew: Crew,
  team: Team,
  options: { timeoutMs: number; folder: string | undefined },
): Promise<StandupRow[]> {
  const asked = await Promise.all(
    team.workers.map(async (worker) => ({
      worker,
      result: await caught(() => ask(crew, worker, options.folder)),
    })),
  );
  // If Herdr or the ledger failed, the question may be left in a composer. Fail, so that a repeat sends it.
  for (const { result } of asked) if (isOutage(result)) throw result;
  const assignments = asked.flatMap(({ result }) => (result instanceof Fault ? [] : result));
  const until = (all: WorkerStatus[]): boolean => all.every(needsLead);
  const { statuses } = await follow(crew, () => assignments, { timeoutMs: options.timeoutMs, until });
  const lost = ownWorkers(crew).filter(
    (worker) => unfinishedAttempt(crew.ledger, worker) && !team.workers.some(({ id }) => id === worker.id),
  );
  const noteOf = ({ code }: Fault): string => NOTES[code] ?? code.replaceAll("_", " ");
  return [
    ...(await Promise.all(statuses.map((status) => rowOf(crew, status)))),
    ...asked.flatMap(({ worker, result }) =>
      result instanceof Fault
        ? withDialog(fromLedger(crew, worker, "unasked", noteOf(result)), worker, result.details.dialog)
        : [],
    ),
    ...lost.map((worker) => fromLedger(crew, worker, "unasked", "gone")),
    ...team.missing.flatMap(({ name, fault }) =>
      lost.some((worker) => worker.name === name) ? [] : blankRow(name, noteOf(fault)),
    ),
  ];
}

export function blankRow(agent: string, note: string): StandupRow {
  return { agent, roles: "", done: "", plan: "", blocked: "", source: "unasked", note };
}
