import type { Reply } from "../../cli/command.ts";
import { asOnlooker } from "../../crew/mod.ts";
import { selfLine } from "../../util/shell.ts";
import { carried } from "../lead.ts";
import { type DriverContext, findTask, leads, taskLine } from "./context.ts";
import { lookNow, snapshotOf } from "./evidence.ts";
import { titleOf } from "./issue.ts";
import { describeTask } from "./render.ts";
import { isUnderWay, stateOf, type TaskState } from "./state.ts";
import { openTasks, type Task } from "./tables.ts";

interface Entry {
  state: string;
  next: string;
  /** Set when the task is led from another pane. */
  lead?: string;
}

/** One task's status. Its `next` is a wait, which will show the reports or the trouble and the command to act on them. */
async function entryFor(driver: DriverContext, task: Task): Promise<Entry> {
  const { crew } = driver;
  const lead = task.state === "open" && !leads(crew, task) ? task.lead : undefined;
  // Somebody else's task is only looked at: no message is sent, and nothing is stored.
  const context = { ...driver, task, crew: lead ? asOnlooker(crew) : crew };
  const snapshot = snapshotOf(context, await lookNow(context));
  const next = taskLine(
    driver,
    ...(task.run_id && task.state === "open" ? ["run"] : ["wait", task.name]),
    ...(lead ? ["--take-over"] : []),
  );
  const facts = { state: stateOf(snapshot), lead, repo: task.checkout, title: titleOf(task.issue), next };
  return { ...describeTask(context, snapshot, 0), ...facts };
}

/** Answers "where was I?". It decides nothing, and asks neither git nor the forge. */
export async function status(driver: DriverContext, name: string | undefined): Promise<Reply> {
  const { crew } = driver;
  const open = (): Task[] => openTasks(crew.ledger).filter((task) => task.socket === crew.herdr.socket);
  const tasks = await Promise.all(
    (name ? [findTask(driver, name)] : open()).map((task) => entryFor(driver, task)),
  );
  const urgency = ({ state, lead }: Entry): number =>
    (lead ? 2 : 0) + (isUnderWay(state as TaskState) ? 1 : 0);
  const none: Entry = { state: "no_task", next: taskLine(driver, "start", "--help") };
  const [first = none] = tasks.toSorted((a, b) => urgency(a) - urgency(b));
  const or = tasks.length === 0 ? selfLine("state", ...carried(driver.flags)) : undefined;
  return { json: { state: first.state, lead: first.lead, tasks, next: first.next, or } };
}
