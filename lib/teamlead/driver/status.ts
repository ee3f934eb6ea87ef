import type { Reply } from "../../cli/command.ts";
import { selfLine } from "../../cli/shell.ts";
import { carried } from "../lead.ts";
import { lookNow } from "./drive.ts";
import { positionOf } from "./evidence.ts";
import { titleOf } from "./issue.ts";
import { findTask, leadOf, leads, type Run, taskLine } from "./job.ts";
import { describeTask } from "./render.ts";
import { stateOf } from "./state.ts";
import { openTasks, type Task } from "./tables.ts";

interface Entry {
  state: string;
  next: string;
}

/** `wait` shows the reports or the trouble, and gives the command that acts on them. */
async function entryFor(run: Run, task: Task): Promise<Entry & Record<string, unknown>> {
  const where = { repo: task.checkout, title: titleOf(task.issue) };
  if (task.state === "open" && !leads(run.crew, task)) {
    const next = taskLine(run, "wait", task.name, "--take-over");
    return { task: task.name, state: "led_elsewhere", lead: leadOf(run.crew, task).lead, ...where, next };
  }
  const job = { ...run, task };
  const position = positionOf(job, await lookNow(job));
  const next = taskLine(run, "wait", task.name);
  return { ...describeTask(job, position, false), state: stateOf(position), ...where, next };
}

/** Answers "where was I?". It decides nothing, and asks neither git nor GitHub. */
export async function status(run: Run, name: string | undefined): Promise<Reply> {
  const { crew } = run;
  const open = (): Task[] =>
    openTasks(crew.ledger).filter((task) => leadOf(crew, task).socket === crew.herdr.socket);
  const tasks = await Promise.all((name ? [findTask(run, name)] : open()).map((task) => entryFor(run, task)));
  const urgency = ({ state }: Entry): number => ["working", "led_elsewhere"].indexOf(state);
  const [first = { state: "no_task", next: taskLine(run, "start", "--help") }] = tasks.toSorted(
    (a, b) => urgency(a) - urgency(b),
  );
  const or = tasks.length === 0 ? selfLine("state", ...carried(run.flags)) : undefined;
  return { json: { state: first.state, tasks, next: first.next, or } };
}
