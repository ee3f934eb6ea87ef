// What the `drover` command calls.

export type { Backlog } from "./backlog/enqueue.ts";
export { type RunOptions, type RunResult, runBacklog } from "./backlog/run.ts";
export { endedTasks, summaryNow, summaryOf, type TaskSummary } from "./backlog/summary.ts";
export { timelineOf } from "./backlog/timeline.ts";
export { type DriverFlags, onBehalfOf, openDriver, taskNamed } from "./driver/context.ts";
export { needWords, refreshNeeds } from "./driver/needs.ts";
export { isDriven } from "./driver/scheduler.ts";
export { DRIVER, openTasks, type Task } from "./driver/tables.ts";
export { answerTask } from "./steering/amend.ts";
export { stopTasks } from "./steering/stop.ts";
