import { remediesFor } from "../../crew/mod.ts";
import { selfLine } from "../../util/shell.ts";
import { carried } from "../lead.ts";
import { type TaskContext, taskLine } from "./context.ts";
import { ANSWER } from "./notes.ts";
import { idOf, stateOf, type TaskSnapshot, troubled } from "./state.ts";

interface NextStep {
  /** What the lead has to do, or have a person do, before it runs `next`. */
  first?: string;
  next: string;
  /** Another way on. */
  or?: string;
}

const READ = "Read every report in full";

/** The command that the lead should run now. It waits as long as this one was told to. */
export function nextStep(context: Pick<TaskContext, "flags">, snapshot: TaskSnapshot): NextStep {
  const { task } = snapshot;
  const { timeout, "for-reset": forReset } = context.flags;
  const patience = timeout === undefined ? [] : ["--timeout", `${timeout / 1000}`];
  const wait = (...words: string[]): string => taskLine(context, "wait", task.name, ...words, ...patience);
  const next = (...words: string[]): string =>
    taskLine(context, "next", task.name, "--id", idOf(snapshot), ...words, "--wait", ...patience);
  const finish = taskLine(context, "finish", task.name);
  const abandon = taskLine(context, "abandon", task.name);
  const { seat, worker, fault, failure } = troubled(snapshot) ?? {};
  const role = seat?.role ?? "";
  const state = stateOf(snapshot);
  const retry = next("--retry", role);
  const handOn = next("--hand-on", role);
  switch (state) {
    case "working":
    case "repair":
      return { next: forReset ? wait("--for-reset") : wait() };
    case "built":
    case "findings":
      return { first: READ, next: next() };
    case "verified":
      return { first: READ, next: task.read_only ? finish : next() };
    case "needs_approval":
      return {
        first: `${READ}. Then show the operator what ${snapshot.stage.sha} does to the paths under \`protected\`, and go on only if they approve`,
        next: next("--approve"),
        or: abandon,
      };
    case "fix_limit":
      return {
        first: `Ask the operator whether to go on: ${snapshot.fixes} fix rounds have not settled it`,
        next: next("--max-fixes", `${snapshot.fixes + 1}`),
        or: abandon,
      };
    case "blocked":
    case "out_of_quota":
    case "failed":
    case "gone":
    case "stalled": {
      // A worker that has left this lead cannot be recovered, and `--retry` hands a gone worker's seat on.
      if (state === "gone" && worker?.retired_at) return { next: retry };
      const trouble = state === "failed" ? (failure?.remedy ?? "hand_on") : state;
      const [best, other] = remediesFor(trouble, worker?.pane_id, {
        wait: wait(),
        nudge: retry,
        replace: state === "gone" ? retry : handOn,
        recover: taskLine(context, "recover"),
        afterReset: wait("--for-reset"),
      });
      const needsPerson = trouble === "blocked" || trouble === "sign_in";
      return { first: needsPerson ? best.advice : undefined, next: best.command, or: other?.command };
    }
    case "undelivered":
      return { first: fault?.next, next: wait(), or: handOn };
    case "question":
      return {
        first: "Answer the BLOCKED section in --note",
        next: next("--retry", role, "--note", ANSWER),
      };
    case "bad_report":
      return { next: retry };
    case "gate_shut":
      return { first: "Tell the operator why the gate is shut", next: next(), or: abandon };
    case "review_required":
    case "merge_refused":
      return { first: `Have a person deal with ${task.pr_url ?? "the reason"}`, next: wait(), or: abandon };
    case "base_red":
      return {
        first: `Tell the operator that ${task.base} is red, and have it mended. If the cause is not in its files, run \`or\` instead`,
        next: wait(),
        or: selfLine(
          "gate",
          "--repo",
          task.checkout,
          "--branch",
          task.branch,
          "--base",
          task.base,
          "--rerun-checks",
          ...carried(context.flags),
        ),
      };
    case "no_evidence":
      return { first: "Do as the reason says", next: wait(), or: abandon };
    case "merged_red":
      return {
        first: `Tell the operator at once that ${task.base} is red, and start a task to mend it`,
        next: finish,
      };
    case "pr_open":
    case "branch_ready":
      return { next: finish, or: snapshot.release?.canMerge ? next("--until", "merge") : undefined };
    case "merged":
      return { next: finish };
    case "finished":
    case "abandoned":
      return { next: "Nothing: the task is over" };
  }
}
