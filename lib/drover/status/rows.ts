import { dialogGist } from "../../agents/dialog.ts";
import { type Trouble, troubleNotice, type WorkerStatus } from "../../crew/mod.ts";
import { checkoutOf } from "../../git/repository.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker, Workflow } from "../../ledger/workers.ts";
import { ANSWER } from "../../teamlead/driver/notes.ts";
import { needWords, type TaskSummary } from "../../teamlead/mod.ts";
import { redact } from "../../util/redact.ts";
import { shellLine } from "../../util/shell.ts";
import { isoSeconds } from "../../util/text.ts";
import { type Cost, costOfTasks } from "../cost.ts";
import { shortShas } from "../print.ts";

// Tasks and workers, in a person's words. Any text in a row may be a worker's.

export interface Row {
  /** A gated task, or a worker of another workflow. */
  name: string;
  workflow: Workflow;
  repo: string | null;
  title: string | null;
  /** One word, for a program. */
  state: string;
  /** A few words, for a person. */
  says: string;
  since: number;
  cost?: Cost;
}

export interface NeedRow extends Row {
  /** The question, the dialog or the error. */
  reason: string;
  pane_id?: string;
  /** What the command is for. */
  advice: string;
  command: string;
}

type TaskNeed = NonNullable<TaskSummary["need"]>;
type Meeting = Pick<NeedRow, "advice" | "command">;

export const droverLine = (...words: string[]): string => shellLine("drover", ...words);

/** `drover run` for a repository, from wherever the person is now. */
export function runLine(repo: string, ...words: string[]): string {
  return droverLine("run", ...words, ...(checkoutOf(repo) === checkoutOf(".") ? [] : ["--repo", repo]));
}

const inPane = (pane: string | null | undefined, advice = "Answer it in its pane"): Meeting => ({
  advice,
  command: shellLine("herdr", "agent", "focus", pane ?? ""),
});

function meetingOf({ name, repo, base }: TaskSummary, { state, pane_id, waivable }: TaskNeed): Meeting {
  const answer = (advice: string, ...words: string[]): Meeting => ({
    advice,
    command: droverLine("answer", name, ...words),
  });
  switch (state) {
    case "blocked":
      return inPane(pane_id);
    case "question":
      return answer("Answer it", ANSWER);
    case "needs_approval":
      return answer(`Read \`${droverLine("show", name)}\`, then`, "--approve");
    case "fix_limit":
      return answer("Allow another round", "--retry");
    case "too_few_workers":
      return { advice: "Hire more", command: runLine(repo, "--hire", "KINDS") };
    case "no_evidence":
      return { advice: "Store some", command: droverLine("init", repo) };
    case "gate_shut":
      return answer("Say what to change", ANSWER);
    case "merged_red":
      return answer(`Mend ${base}, and end this task`, "--end");
    case "base_red":
      return answer(`It goes on once ${base} is mended. To give it up`, "--end");
    case "review_required":
    case "merge_refused":
    case "dependency_unmet":
    case "error":
      return waivable
        ? answer("Have it reviewed. To merge without", "--approve")
        : answer("It goes on once that is dealt with. To give it up", "--end");
    default:
      return answer("Try again", "--retry");
  }
}

const ROLE_WORDS = { developer: "building", reviewer: "review", tester: "test" };

function progressOf({ state, stage, seats, detail, fixes, branch }: TaskSummary): string {
  if (state === "queued") return /^(?:after|for) /.test(detail) ? `queued ${detail}` : `queued: ${detail}`;
  if (state === "awaits_lead") return `waits for its lead: ${detail}`;
  if (state === "merged") return `merged ${detail.replace(`${branch} `, "")}`;
  if (state !== "working") return state === "stopped" ? `stopped ${detail}` : detail || state;
  if (stage === "release") return detail.replace(/^release/, "merging");
  const doing = seats.map(({ role, agent }) => {
    const word = role === "developer" && stage === "fix" ? `fix ${fixes}` : ROLE_WORDS[role];
    return `${word}: ${agent ?? "waiting"}`;
  });
  return doing.join(", ") || `${stage} done`;
}

export function taskRow(task: TaskSummary): Row {
  const { name, repo, title, state, need, closed_at, opened_at } = task;
  const says = need ? needWords(need.state) : shortShas(progressOf(task));
  const word = need?.state ?? (state === "working" ? task.stage : state);
  return {
    name,
    workflow: "teamlead",
    repo,
    title,
    state: word,
    says,
    since: need?.since ?? closed_at ?? opened_at,
  };
}

export function taskNeed(task: TaskSummary): NeedRow | undefined {
  const { need } = task;
  return (
    need && {
      ...taskRow(task),
      reason: need.state === "blocked" ? dialogGist(need.reason) : shortShas(need.reason),
      pane_id: need.pane_id,
      ...meetingOf(task, need),
    }
  );
}

export function rowWithCost(ledger: Ledger, task: TaskSummary): Row | NeedRow {
  return { ...(taskNeed(task) ?? taskRow(task)), cost: costOfTasks(ledger, [task.id]) };
}

/** A row as `--json` gives it. */
export const recordOf = (row: Row): object => ({ ...row, since: isoSeconds(row.since) });

export function workerRow(worker: Worker, attempt: Attempt | undefined, state: string, says: string): Row {
  const { name, workflow, cwd } = worker;
  const since = attempt?.closed_at ?? attempt?.opened_at ?? worker.created_at;
  return {
    name,
    workflow,
    repo: cwd && checkoutOf(cwd),
    title: attempt?.task ?? worker.role,
    state,
    says,
    since,
  };
}

const RECOVERIES: Record<Workflow, string> = {
  teamlead: "teamlead.sh recover",
  dispatch: "herd-dispatch recover",
  team: "herdr-agent-team recover",
  tower: "herd-tower recover",
};

function remedyFor({ name, pane_id, workflow, lead }: Worker, trouble: Trouble): Meeting {
  if (trouble === "blocked") return inPane(pane_id);
  if (trouble === "held" || trouble === "unconfirmed") return inPane(pane_id, "Look at its pane");
  if (trouble === "gone")
    return { advice: `Have its lead, in pane ${lead}, run`, command: RECOVERIES[workflow] };
  const first = { sign_in: `Sign in, in pane ${pane_id}, then`, out_of_quota: "After the reset" }[
    trouble as string
  ];
  return { advice: first ?? "Tell it to go on", command: droverLine("answer", name, "Go on with your task") };
}

/** `attention` is what a team's worker has asked its lead for. */
export function workerNeed(status: WorkerStatus, attention?: string | null): NeedRow | undefined {
  const { worker, attempt } = status;
  const notice = troubleNotice(status);
  const facts = { pane_id: worker.pane_id, since: worker.state_since ?? worker.created_at };
  if (attention && notice?.trouble !== "blocked" && notice?.trouble !== "gone") {
    const row = workerRow(worker, attempt, "attention", "asks for attention");
    return {
      ...row,
      ...facts,
      reason: redact(attention),
      advice: "Answer it",
      command: droverLine("answer", worker.name, ANSWER),
    };
  }
  if (!notice) return undefined;
  const row = workerRow(worker, attempt, notice.trouble, notice.says);
  return { ...row, ...facts, reason: redact(notice.body), ...remedyFor(worker, notice.trouble) };
}
