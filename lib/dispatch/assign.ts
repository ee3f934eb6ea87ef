import { checkedText } from "../briefs/pointer.ts";
import { fill } from "../briefs/template.ts";
import { type Command, command, type Reply } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import {
  choice,
  defaulted,
  MESSAGE,
  messageIn,
  optional,
  text,
  toggle,
  type Values,
} from "../cli/options.ts";
import {
  activityOf,
  type Crew,
  identifyCommand,
  isBeingLaunched,
  launch,
  numbered,
  observeAll,
  ownWorkers,
  requireKind,
  requireLead,
  reserve,
  retire,
} from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { latestDelivery } from "../ledger/deliveries.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, codeOf, Fault } from "../util/fault.ts";
import { makeIgnored } from "../util/files.ts";
import { requireFolder } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { oneLine } from "../util/text.ts";
import { PREFERENCES, REPEAT_OPTIONS } from "../verbs/flags.ts";
import { takeTurn } from "./collect.ts";
import { guideOf } from "./field-guide.ts";
import {
  COMMON,
  captainsCrew,
  filesAt,
  folderOf,
  homeOf,
  type Job,
  jobName,
  recordJob,
  toName,
} from "./jobs.ts";
import { writeIndex } from "./record.ts";
import WORKER_NOTE from "./worker-note.md" with { type: "text" };
import { prepareWorktree, surveyWorktrees, takeBackWorktree, type Workplace } from "./worktree.ts";

const MAX_WORKING = 10;

const OPTIONS = {
  kind: text("KIND", "The CLI to start; doctor lists the installed ones"),
  name: optional(jobName("The job's name, if not <role>-<kind>")),
  role: defaulted(text("ROLE", "What the worker is told that it is"), "worker"),
  ...MESSAGE,
  worktree: toggle("Work in a worktree of its own, on the branch herd/<name>, made from HEAD"),
  ...PREFERENCES,
  direction: defaulted(choice(["right", "down"], "How a pane is split for it"), "right"),
  "over-limit": toggle(`Start it although ${MAX_WORKING} workers are working`),
  ...COMMON,
  ...REPEAT_OPTIONS,
};

type Asked = Values<typeof OPTIONS>;

/** Refuses a launch if too many workers are working. Only earlier ones count, so of parallel launches the first win. */
async function requireRoom(crew: Crew, worker: Worker): Promise<void> {
  const earlier = ownWorkers(crew).filter(({ id }) => id < worker.id);
  if (earlier.length < MAX_WORKING) return;
  const observations = await observeAll(crew, earlier);
  const working = earlier.filter((other, at) => {
    const attempt = latestAttempt(crew.ledger, other);
    const isStarting = observations[at] && (!attempt || (attempt.state === "open" && !attempt.started_at));
    return isBeingLaunched(other) || isStarting || activityOf(observations[at]) === "working";
  });
  if (working.length < MAX_WORKING) return;
  throw new Fault("too_many_workers", `${working.length} workers are working already`, {
    next: `Wait for one with ${selfLine("watch")}, or stop one. If the user wants more at once, add --over-limit`,
  });
}

function noteFor({ row, worker }: Job): string {
  const guide = guideOf(row.home);
  return fill(WORKER_NOTE, {
    ROLE: worker.role === "worker" ? "" : (worker.role ?? ""),
    CWD: worker.cwd ?? row.home,
    BRANCH: worker.branch ?? "",
    CONTINUES: worker.branch && !row.makes_branch ? "yes" : "",
    GUIDE: guide?.folder ?? "",
    PAGES: guide?.pages.join(", ") ?? "",
  }).text;
}

function sharingNote(crew: Crew, { worker }: Job): string | undefined {
  const others = ownWorkers(crew).filter(
    (other) =>
      other.id !== worker.id &&
      other.cwd === worker.cwd &&
      latestAttempt(crew.ledger, other)?.state === "open",
  );
  const names = others.map(({ name }) => name).join(", ");
  return names ? `It shares its folder with ${names}. Jobs that write need --worktree` : undefined;
}

async function openJob(
  crew: Crew,
  asked: Asked,
  mode: "assign" | "handoff",
  home: string,
  key: string,
): Promise<Job> {
  const { name, model, effort } = asked;
  const [kind, toMake] = await Promise.all([
    requireKind(crew, asked.kind, asked),
    asked.worktree ? surveyWorktrees(home) : undefined,
    requireLead(crew),
  ]);
  // A generated name must have no worktree or branch yet, or the job would inherit an earlier job's commits.
  const isUnused = (each: string): boolean => Object.values(toMake?.(each) ?? {}).every(Boolean);
  const role = oneLine(asked.role);
  const names = name ? [name] : numbered(toName(`${role}-${kind}`)).filter(isUnused);
  makeIgnored(filesAt(home));
  const worker = await reserve(crew, { names, kind, key, role });
  return recordJob(crew.ledger, worker, { home, mode, model, effort, ...toMake?.(worker.name) });
}

async function spawn(asked: Asked, mode: "assign" | "handoff"): Promise<Reply> {
  const crew = captainsCrew();
  const [cwd, said] = [requireFolder(asked.cwd ?? "."), checkedText(messageIn(asked))];
  const home = homeOf(cwd);
  const { kind, name, role, worktree, model, effort, args } = asked;
  const identity = identifyCommand(
    crew,
    [JSON.stringify([cwd, said, kind, name, role, worktree, model, effort, args])],
    asked.id,
  );
  const job = await openJob(crew, asked, mode, home, identity.key);
  const { worker, row } = job;
  const folder = folderOf(job);
  try {
    const isNew = worker.stage === "placing";
    if (isNew && !asked["over-limit"]) await requireRoom(crew, worker);
    const began = performance.now();
    const { note, ...workplace }: Workplace =
      isNew && worktree ? await prepareWorktree(row, cwd, asked.timeout) : { cwd: worker.cwd ?? cwd };
    const setupMs = performance.now() - began;
    const place = { tab: "herd", direction: asked.direction };
    const plan = {
      model,
      effort,
      args,
      ...workplace,
      place,
      writable: [folder],
      startMs: asked["start-timeout"],
    };
    const { posture } = await launch(crew, worker, plan);
    const timeout = mode === "handoff" ? Math.max(0, asked.timeout - setupMs) : undefined;
    const options = { identity, mode, timeout, lines: asked.lines, resend: asked.resend };
    const envelope = await takeTurn(crew, job, { text: said, note: noteFor(job) }, options);
    return answer({ ...envelope, posture, note: note ?? sharingNote(crew, job) });
  } catch (error) {
    if (codeOf(error) === "setup_running") {
      identity.keepOpen();
      return answer({ ok: false, name: row.name, status: "setting_up", error });
    }
    // If the worker may have its brief, its pane and worktree stay. Otherwise the launch is undone.
    if (job.attempt || latestDelivery(crew.ledger, worker)?.entered) identity.keepOpen();
    else await caught(() => retire(crew, worker).then(() => takeBackWorktree(row, cwd)));
    writeIndex(crew.ledger, home);
    throw error;
  }
}

function launching(mode: "assign" | "handoff", summary: string): Command {
  const notes =
    "A dialog at start-up gives status blocked and exit 3. The brief is held, and goes out on the next collect or watch after a person has answered.\nA worktree whose setup outlasts --timeout gives status setting_up and exit 3. Repeat the command: the setup runs once.";
  return command({ name: mode, summary, options: OPTIONS, notes, run: (asked) => spawn(asked, mode) });
}

export const ASSIGN: Command = launching("assign", "Start a worker on a task, and return once it is working");
export const HANDOFF: Command = launching("handoff", "Start a worker on a task, and wait for its answer");
