import type { Entry, State } from "../board/entry.ts";
import type { BoardAction, BoardSource, Feed } from "../board/feed.ts";
import { piece } from "../board/line.ts";
import { LiveBoard } from "../board/live.ts";
import { snapshot } from "../board/snapshot.ts";
import type { Command } from "../cli/command.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { sourceOfAll } from "../team/board.ts";
import { TEAM } from "../team/tables.ts";
import { taskById } from "../teamlead/driver/tables.ts";
import { answerTask, endedTasks, openTasks, summaryOf, type Task, timelineOf } from "../teamlead/mod.ts";
import { Fault } from "../util/fault.ts";
import { refuseWorker } from "../verbs/repo.ts";
import { DONE, messageWorker, taskOfWorker } from "./answer.ts";
import { DRIVER_FLAGS, openLedger } from "./context.ts";
import { changeOfTask, changeOfWorker, diffOf } from "./diff.ts";
import { clockTime, counted, isTerminal, shortShas } from "./print.ts";
import { recordOf, taskNeed, taskRow } from "./status/rows.ts";
import { verb } from "./verb.ts";

const POLL_MS = 500;
/** The tasks that ended stay on the board for this long, the latest few of them. */
const ENDED_SHOWN_MS = 3_600_000;
const ENDED_SHOWN = 5;

const STATES: Record<string, State> = {
  queued: "queued",
  parked: "blocked",
  awaits_lead: "idle",
  stopped: "ended",
  merged: "merged",
  finished: "merged",
  abandoned: "ended",
};

function tasksOn(ledger: Ledger, socket: string): Task[] {
  const ended = endedTasks(ledger, ENDED_SHOWN).filter(
    ({ closed_at }) => Date.now() - (closed_at ?? 0) < ENDED_SHOWN_MS,
  );
  return [...openTasks(ledger), ...ended].filter((task) => task.socket === socket);
}

function promptFor(ledger: Ledger, task: Task): string {
  return `${summaryOf(ledger, task).need?.state === "question" ? "Answer" : "Amend"} ${task.name}`;
}

function taskEntry(ledger: Ledger, task: Task): Entry {
  const summary = summaryOf(ledger, task);
  const [row, need] = [taskRow(summary), taskNeed(summary)];
  const story = timelineOf(ledger, task).events.map(({ at, text }) => `${clockTime(at)}  ${shortShas(text)}`);
  const isDialog = need?.state === "blocked";
  return {
    key: `task ${task.id}`,
    name: task.name,
    workflow: "teamlead",
    kind: "",
    state: STATES[summary.state] ?? "working",
    since: row.since,
    task: summary.title,
    branch: task.branch,
    queued: 0,
    dialog: isDialog ? summary.need?.reason : undefined,
    notes: need && !isDialog ? [`It ${need.says}: ${need.reason}`, `${need.advice}: ${need.command}`] : [],
    prompt: task.state === "open" ? promptFor(ledger, task) : undefined,
    gated: {
      id: task.id,
      stage: row.state.replaceAll("_", " "),
      story: story.join("\n"),
      pane:
        (isDialog ? need.pane_id : undefined) ??
        summary.seats.find(({ pane_id }) => pane_id)?.pane_id ??
        undefined,
    },
  };
}

/** The tasks' rows come from the ledger alone. */
function taskFeed(ledger: Ledger, socket: string): Feed {
  const look = async (): Promise<Entry[]> => tasksOn(ledger, socket).map((task) => taskEntry(ledger, task));
  return {
    key: "tasks",
    look,
    async follow(show) {
      while (show(await look())) await Bun.sleep(POLL_MS);
    },
  };
}

/** Lets every worker take a text. One that holds a seat stands for its task, and a free one is on none. */
function withPrompts(ledger: Ledger, feed: Feed): Feed {
  const prompted = (entry: Entry): Entry => {
    const { worker, team } = entry;
    if (!worker || team) return entry;
    const task = taskOfWorker(ledger, worker);
    const attempt = latestAttempt(ledger, worker);
    if (task)
      return {
        ...entry,
        task: [attempt?.state === "open" && attempt.stage, task.name].filter(Boolean).join(" · "),
        prompt: promptFor(ledger, task),
      };
    const isFree = worker.workflow === "teamlead" && attempt?.stage;
    return { ...entry, ...(isFree && { task: null, branch: null }), prompt: `Message to ${entry.name}` };
  };
  return {
    key: feed.key,
    look: async () => (await feed.look()).map(prompted),
    follow: (show) => feed.follow((entries) => show(entries.map(prompted))),
  };
}

function boardSource(ledger: Ledger): BoardSource {
  const workers = sourceOfAll(ledger);
  const { socket } = workers.crew.herdr;
  const tasks = taskFeed(ledger, socket);
  const taskOf = ({ gated, worker }: Entry): Task | undefined =>
    gated ? taskById(ledger, gated.id) : worker && taskOfWorker(ledger, worker);
  const carryOut = async (order: BoardAction): Promise<string> => {
    await refuseWorker();
    if (order.verb !== "message") return await workers.carryOut(order);
    const { entry, text } = order;
    const task = taskOf(entry);
    // The worker may have gone on to another task while the person was typing.
    if (!entry.team && entry.prompt !== (task ? promptFor(ledger, task) : `Message to ${entry.name}`))
      throw new Fault("not_delivered", `Not sent: ${entry.name} has moved on meanwhile`, {
        next: "Press Esc, and look again",
      });
    if (task) return DONE[(await answerTask(DRIVER_FLAGS, task, { text })).did];
    return entry.worker ? await messageWorker(ledger, entry.worker, text) : await workers.carryOut(order);
  };
  return {
    crew: workers.crew,
    heading: () => [
      "Drover",
      counted(openTasks(ledger).filter((task) => task.socket === socket).length, "open task"),
    ],
    feeds: () => [tasks, ...workers.feeds().map((feed) => withPrompts(ledger, feed))],
    carryOut,
    async diff(entry) {
      const task = taskOf(entry);
      const change = task
        ? await changeOfTask(ledger, task)
        : entry.worker && (await changeOfWorker(entry.worker));
      const diff = change && (await diffOf(change, "--stat", "--patch"));
      if (diff) return `${diff}\n`;
      throw new Fault("unknown_ref", `${entry.name} has no changes to show`);
    },
  };
}

export const BOARD: Command = verb({
  name: "board",
  summary: "Show tasks and workers live, and act on them with keys",
  options: {},
  notes:
    "Keys: j and k or the arrows select, Enter goes to the pane, m answers or amends a task or messages a worker, d shows the diff and o the report in $PAGER, q quits. On a team's worker, g, K and p work as on the team's board. With --json, or with no terminal, it prints the board once.",
  async answer({ json }) {
    const ledger = openLedger().use(TEAM);
    const source = boardSource(ledger);
    if (!json && process.stdin.isTTY && isTerminal())
      return { json: {}, lines: [], exit: await new LiveBoard(source).run() };
    const { workers, lines } = await snapshot(source);
    const tasks = tasksOn(ledger, source.crew.herdr.socket).map((task) =>
      recordOf(taskRow(summaryOf(ledger, task))),
    );
    return { json: { tasks, workers }, lines: lines.map((line) => [piece(line)]) };
  },
});
