import type { Reply } from "../../cli/command.ts";
import { selfLine } from "../../util/shell.ts";
import { carried } from "../lead.ts";
import { type DriverContext, findTask, leadOf, leads, taskLine } from "./context.ts";
import { lookNow } from "./drive.ts";
import { snapshotOf } from "./evidence.ts";
import { titleOf } from "./issue.ts";
import { describeTask } from "./render.ts";
import { stateOf } from "./state.ts";
import { openTasks, type Task } from "./tables.ts";

interface Entry {
  state: string;
  next: string;
}

/** `wait` shows the reports or the trouble, and gives the command that acts on them. */
async function entryFor(driver: DriverContext, task: Task): Promise<Entry & Record<string, unknown>> {
  const where = { repo: task.checkout, title: titleOf(task.issue) };
  if (task.state === "open" && !leads(driver.crew, task)) {
    const next = taskLine(driver, "wait", task.name, "--take-over");
    return { task: task.name, state: "led_elsewhere", lead: leadOf(driver.crew, task).lead, ...where, next };
  }
  const context = { ...driver, task };
  const snapshot = snapshotOf(context, await lookNow(context));
  const next = taskLine(driver, "wait", task.name);
  return { ...describeTask(context, snapshot, false), state: stateOf(snapshot), ...where, next };
}

/** Answers "where was I?". It decides nothing, and asks neither git nor GitHub. */
export async function status(driver: DriverContext, name: string | undefined): Promise<Reply> {
  const { crew } = driver;
  const open = (): Task[] =>
    openTasks(crew.ledger).filter((task) => leadOf(crew, task).socket === crew.herdr.socket);
  const tasks = await Promise.all(
    (name ? [findTask(driver, name)] : open()).map((task) => entryFor(driver, task)),
  );
  const urgency = ({ state }: Entry): number => ["working", "led_elsewhere"].indexOf(state);
  const [first = { state: "no_task", next: taskLine(driver, "start", "--help") }] = tasks.toSorted(
    (a, b) => urgency(a) - urgency(b),
  );
  const or = tasks.length === 0 ? selfLine("state", ...carried(driver.flags)) : undefined;
  return { json: { state: first.state, tasks, next: first.next, or } };
}
