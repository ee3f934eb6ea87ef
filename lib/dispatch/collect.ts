import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, command } from "../cli/command.ts";
import { answer, type Envelope } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import {
  asWorkingOrStalled,
  awaitTurn,
  beginTurn,
  type CommandIdentity,
  type Crew,
  EXCERPT_CHARS,
  isOver,
  longReplyOf,
  needsLead,
  overtakenTurns,
  readReply,
  resumeUnconfirmed,
  type SendOptions,
  statusNow,
  type Turn,
  turnFacts,
} from "../crew/mod.ts";
import type { Attempt } from "../ledger/attempts.ts";
import { Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { tail } from "../util/text.ts";
import { REPEAT_OPTIONS } from "../verbs/flags.ts";
import {
  COMMON,
  captainsCrew,
  folderOf,
  type Job,
  type JobRow,
  type JobStatus,
  requireJob,
  TARGET,
} from "./jobs.ts";
import {
  collectLine,
  dumpOf,
  errorOf,
  generationOf,
  recordOf,
  sendLine,
  seqOf,
  writeIndex,
} from "./record.ts";

const MAX_EARLIER = 10;

/** The answer files of earlier turns that were never collected, because another message was sent first. */
function earlierDeliverables(crew: Crew, { row, attempt }: Job): string[] | undefined {
  const sql = `SELECT report FROM attempts WHERE worker_id = ? AND id > ? AND id < ? ORDER BY id DESC LIMIT ${MAX_EARLIER}`;
  const told = (row.collected_attempt ?? 0) - (row.collected_outcome === "over" ? 0 : 1);
  const earlier = crew.ledger.all<Attempt>(sql, row.id, told, attempt?.id ?? 0);
  const files = earlier.flatMap(({ report }) => (report && existsSync(report) ? report : [])).reverse();
  return files.length > 0 ? files : undefined;
}

async function envelopeOf(
  crew: Crew,
  job: JobStatus,
  excerpt: string,
  error: Fault | undefined,
): Promise<Envelope> {
  const facts = turnFacts(job);
  writeIndex(crew.ledger, job.row.home);
  return {
    ok: !error,
    ...recordOf(crew.ledger, job),
    ...facts,
    state_change_seq: seqOf(await crew.herdr.lastSession(), job),
    prompt_error: (job.delivery !== "confirmed" && error?.code) || null,
    partial_deliverable: facts.deliverable ? undefined : job.report?.path,
    result_excerpt: excerpt,
    result_source: facts.deliverable ? "file" : excerpt ? "pane" : null,
    unconfirmed_messages: overtakenTurns(crew, job, sendLine.bind(null, job), true),
    error: error ?? null,
  };
}

/** Waits for the job's turn, for no time at all if `timeoutMs` is 0, and gives what there is of its answer. */
async function collectResult(crew: Crew, job: Job, timeoutMs: number, lines: number): Promise<Envelope> {
  const { row, attempt } = job;
  const status = await awaitTurn(crew, job, attempt ? timeoutMs : 0);
  const read = await readReply(crew, status, lines);
  if (read && existsSync(folderOf(job))) writeWhole(dumpOf(job), `${read.pane}\n`);
  const excerpt =
    read?.reply.result_excerpt ?? (row.collected_attempt === attempt?.id ? row.excerpt : null) ?? "";
  const earlier_deliverables = earlierDeliverables(crew, job);
  if (attempt && needsLead(status)) {
    crew.ledger.update("dispatch_jobs", row, {
      collected_attempt: attempt.id,
      collected_outcome: isOver(status) ? "over" : status.outcome,
      collected_at: Date.now(),
      excerpt,
    });
  }
  const code = timeoutMs ? "timeout" : "still_working";
  const unfinished = new Fault(code, `${row.name} has not finished its turn`, {
    next: collectLine(job, "--wait"),
  });
  const error = errorOf(status) ?? (isOver(status) ? undefined : unfinished);
  return { ...(await envelopeOf(crew, status, excerpt, error)), ...read?.reply, earlier_deliverables };
}

async function underWay(crew: Crew, job: Job): Promise<Envelope> {
  const [status] = (await statusNow(crew, [job])).map(asWorkingOrStalled) as [JobStatus];
  const envelope = await envelopeOf(crew, status, turnFacts(status).result_excerpt ?? "", errorOf(status));
  return { ...envelope, next: envelope.ok ? collectLine(job, "--wait") : undefined };
}

interface TurnOptions extends SendOptions {
  identity: CommandIdentity;
  mode: JobRow["mode"];
  timeout: number | undefined;
  lines: number;
}

/** Begins a turn, and waits for it if there is a `timeout`. */
export async function takeTurn(
  crew: Crew,
  job: Job,
  said: Pick<Turn, "text" | "note">,
  { identity, mode, timeout, lines, ...sending }: TurnOptions,
): Promise<Envelope> {
  const folder = folderOf(job);
  const baseline_seq = seqOf(await crew.herdr.session(), job);
  const turn = { ...said, folder, key: identity.key };
  const { attempt, state, checked } = await beginTurn(crew, job.worker, turn, sending);
  if (state === "unconfirmed") identity.keepOpen();
  const isNew = attempt.id !== job.attempt?.id;
  crew.ledger.update("dispatch_jobs", job.row, { mode, ...(isNew && { baseline_seq }) });
  const current = { ...job, attempt };
  if (attempt.brief && existsSync(attempt.brief)) {
    writeWhole(join(folder, "brief.md"), readFileSync(attempt.brief, "utf8"));
    writeWhole(join(folder, "generation"), `${generationOf(current)}\n`);
  }
  const envelope = await (timeout === undefined
    ? underWay(crew, current)
    : collectResult(crew, current, timeout, lines));
  return { ...envelope, id: identity.id, composer_checked: checked ? undefined : false };
}

export const COLLECT: Command = command({
  name: "collect",
  summary: "Give a job's answer, and send any brief that is held for it",
  options: {
    ...TARGET,
    wait: toggle("Wait until the turn is over or needs you"),
    resend: REPEAT_OPTIONS.resend,
    ...COMMON,
  },
  notes: "Exit 3 when the turn is not over: error.code says why.",
  async run(values) {
    const crew = captainsCrew();
    const job = await requireJob(crew, values);
    await resumeUnconfirmed(crew, job, values.resend);
    crew.ledger.update("dispatch_jobs", job.row, { mode: "collect" });
    return answer(await collectResult(crew, job, values.wait ? values.timeout : 0, values.lines));
  },
});

export const RESULT: Command = command({
  name: "result",
  summary: "Give a job's last answer again, also after it was stopped",
  options: { ...TARGET, refresh: toggle("Read the pane again"), ...COMMON },
  async run(values) {
    const crew = captainsCrew();
    const job = await requireJob(crew, values);
    const { row, attempt } = job;
    if (!values.refresh && row.collected_attempt === attempt?.id && row.collected_outcome === "over") {
      const record = recordOf(crew.ledger, job);
      const result_source = record.deliverable ? "file" : row.excerpt ? "pane" : null;
      return answer({
        ok: true,
        ...record,
        status: "done",
        cached: true,
        result_excerpt: row.excerpt,
        reply_file: [longReplyOf(attempt)].find((path) => path && existsSync(path)),
        result_source,
      });
    }
    const fresh = await collectResult(crew, job, 0, values.lines);
    const preview = existsSync(dumpOf(job)) ? tail(readFileSync(dumpOf(job), "utf8"), EXCERPT_CHARS) : "";
    return answer({ ...fresh, cached: false, preview });
  },
});
