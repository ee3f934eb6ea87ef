import { dirname } from "node:path";
import { piece } from "../board/line.ts";
import { lineFor } from "../briefs/pointer.ts";
import type { Command } from "../cli/command.ts";
import { optional, positional, text, toggle } from "../cli/options.ts";
import { usageFault } from "../cli/parse.ts";
import { sendMessage } from "../crew/mod.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import { messageMember } from "../team/board.ts";
import { memberOfWorker, runOfMember } from "../team/tables.ts";
import { teamOf } from "../team/team.ts";
import { abandon, finish } from "../teamlead/driver/finish.ts";
import { ANSWER } from "../teamlead/driver/notes.ts";
import { heldSeats, taskById } from "../teamlead/driver/tables.ts";
import { answerTask, isDriven, summaryOf, type Task, taskNamed } from "../teamlead/mod.ts";
import { caught, Fault } from "../util/fault.ts";
import { readText } from "../util/input.ts";
import { stateDir } from "../util/paths.ts";
import { refuseWorker } from "../verbs/repo.ts";
import { allWorkers, contextFor, crewFor, DRIVER_FLAGS, openLedger } from "./context.ts";
import { paragraph } from "./print.ts";
import { layoutNow, needLines, tableOf } from "./status/render.ts";
import { recordOf, runLine, taskNeed, taskRow } from "./status/rows.ts";
import { type Answer, verb } from "./verb.ts";

const REASON_ROWS = 5;

export const DONE = {
  answered: "Answered. The answer is in every later brief of the task",
  amended: "Amended. That is in every later brief of the task",
  approved: "Approved",
  retried: "It gets another try",
  ended: "Ended",
};

/** The task that a worker holds a seat of. What a person tells that worker is the task's to keep. */
export function taskOfWorker(ledger: Ledger, worker: Worker): Task | undefined {
  const seat = heldSeats(ledger).get(worker.id);
  return seat && taskById(ledger, seat.task_id);
}

/** Sends a person's text to a worker that holds no seat, and says what became of it. */
export async function messageWorker(ledger: Ledger, worker: Worker, said: string): Promise<string> {
  const member = worker.workflow === "team" ? memberOfWorker(ledger, worker) : undefined;
  if (member)
    return await messageMember(
      teamOf(ledger, runOfMember(ledger, member)),
      member.name,
      said,
      Boolean(member.attention),
    );
  // A worker can read the folder that its brief is in.
  const brief = latestAttempt(ledger, worker)?.brief;
  const { line } = lineFor(said, brief ? dirname(brief) : stateDir("messages"));
  const message = { line, key: `person:${crypto.randomUUID()}`, midTurn: true };
  const { state, reason } = await sendMessage(crewFor(ledger, worker), worker, message);
  if (state === "unconfirmed") return `Typed to ${worker.name}, but not seen to arrive: look at its pane`;
  return state === "queued"
    ? `Queued for ${worker.name}${reason ? `: ${reason.message}` : ""}`
    : `Delivered to ${worker.name}`;
}

/** An open task comes first, then a worker, then a task that has ended. */
async function addressee(ledger: Ledger, name: string): Promise<Task | Worker> {
  const task = await caught(async () => taskNamed(ledger, name));
  if (!(task instanceof Fault) && task.state === "open") return task;
  const worker = allWorkers(ledger).findLast((each) => each.name === name);
  if (worker) return taskOfWorker(ledger, worker) ?? worker;
  if (task instanceof Fault) throw task;
  return task;
}

async function end(task: Task): Promise<"ended"> {
  await (task.merged_sha ? finish : abandon)(contextFor(task));
  return "ended";
}

function told(ledger: Ledger, { id }: Task, did: keyof typeof DONE): Answer {
  const task = taskById(ledger, id);
  const summary = summaryOf(ledger, task);
  const [row, need] = [taskRow(summary), taskNeed(summary)];
  const next = task.state === "open" && task.run_id && !isDriven(task) ? runLine(task.checkout) : undefined;
  const lines = [
    ...paragraph(`${DONE[did]}.`, 0, "green"),
    ...(need ? needLines(need, layoutNow(), REASON_ROWS) : tableOf([row], layoutNow())),
    ...(next ? [[piece("No run is going. To go on: ", "dim"), piece(next, "cyan")]] : []),
  ];
  return { json: { did, task: recordOf(need ?? row), next }, lines };
}

export const ANSWER_COMMAND: Command = verb({
  name: "answer",
  summary: "Answer a task's question or, if it has none, amend the task",
  options: {
    task: positional(text("TASK", "A task, or a worker of any workflow")),
    text: positional(optional(text("TEXT", "What to say, in quotes; - reads standard input"))),
    approve: toggle("Approve what the task waits for. Text alone never approves anything"),
    now: toggle("With an amendment: interrupt the task's workers, and keep the developer's work"),
    retry: toggle("Give a task that is stuck another try, or one more fix round"),
    end: toggle("End the task where it stands. A branch that was not merged stays"),
  },
  notes:
    "It works from any pane but a worker's, and from outside Herdr. The task stays with its lead.\nA worker that is on no gated task gets the text as a message.",
  async answer({ task: name, text: typed, approve, now, retry, end: ends }) {
    const said = typed === "-" ? readText("-", { what: "message", code: "bad_message_file" }) : typed;
    const misuse = (problem: string): Fault => usageFault("drover answer", problem);
    if (said !== undefined && (said.trim() === "" || said === ANSWER))
      throw misuse(`Put your own words in place of "${said.trim()}"`);
    if ([said !== undefined || approve, retry, ends].filter(Boolean).length !== 1)
      throw misuse("Give a text or --approve, or else --retry, or else --end");
    await refuseWorker();
    const ledger = openLedger();
    const target = await addressee(ledger, name);
    if ("issue" in target) {
      const did = ends
        ? await end(target)
        : (await answerTask(DRIVER_FLAGS, target, { text: said, approve, now })).did;
      return told(ledger, target, did);
    }
    if (said === undefined || approve) throw misuse(`${name} is on no gated task, so it takes only a text`);
    const says = await messageWorker(ledger, target, said);
    return { json: { did: "messaged", worker: name, says }, lines: paragraph(says) };
  },
});
