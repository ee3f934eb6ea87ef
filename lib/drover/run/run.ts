import { constants } from "node:os";
import { type Line, piece } from "../../board/line.ts";
import type { Command } from "../../cli/command.ts";
import { duration, optional, positional, repeated, text } from "../../cli/options.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { announceTrouble, follow, notify, ownWorkers, takeOver } from "../../crew/mod.ts";
import { identityOf } from "../../git/repository.ts";
import { servingWorkers } from "../../ledger/workers.ts";
import type { DriverContext } from "../../teamlead/driver/context.ts";
import { RUN_OPTIONS, termsOf } from "../../teamlead/driver/options.ts";
import { taskById } from "../../teamlead/driver/tables.ts";
import {
  type Backlog,
  isDriven,
  openDriver,
  openTasks,
  type RunResult,
  runBacklog,
  summaryOf,
  type TaskSummary,
} from "../../teamlead/mod.ts";
import { caught, Fault } from "../../util/fault.ts";
import { refuseWorker } from "../../verbs/repo.ts";
import { defaultTeam, installedProfiles, noCliFault } from "../clis.ts";
import { DRIVER_FLAGS } from "../context.ts";
import { costOfTasks } from "../cost.ts";
import { heading, isTerminal, paragraph, printLines } from "../print.ts";
import { hasEnded, isNeed, layoutNow, needsWithin, tableOf } from "../status/render.ts";
import { droverLine, type Row, recordOf, rowWithCost, runLine, workerNeed } from "../status/rows.ts";
import { verb } from "../verb.ts";
import { liveProgress, type Moment, plainProgress, tally } from "./progress.ts";

const TICK_MS = 500;
const EXITS: Record<RunResult["state"], number> = { finished: 0, needs_lead: 3, stopped: 3, working: 4 };
/** Of the driver's remarks, those that a person should read. */
const REMARKS = ["ends", "unpushed", "notice"];

/**
 * A person comes back in whichever pane. So this one takes over what an earlier `drover run` left in the
 * repository, which it knows by a lead's pane that has no agent in it and no command driving.
 */
async function inheritFromShells({ crew }: DriverContext, repo: string): Promise<void> {
  const { ledger, herdr } = crew;
  const isHere = (folder: string | null): boolean =>
    folder !== null && identityOf(folder) === identityOf(repo);
  const hired = servingWorkers(ledger, herdr.socket).filter(
    ({ workflow, origin, cwd }) => workflow === "teamlead" && origin === "owned" && isHere(cwd),
  );
  const tasks = openTasks(ledger).filter(
    ({ socket, checkout }) => socket === herdr.socket && isHere(checkout),
  );
  const { agents } = await herdr.session();
  for (const lead of new Set([...hired, ...tasks].map((each) => each.lead))) {
    const isLeft =
      !agents.some(({ pane_id }) => pane_id === lead) && !isDriven({ socket: herdr.socket, lead });
    if (lead === crew.lead || !isLeft) continue;
    takeOver(crew, lead);
    // A trigger has moved the tasks along, unless that lead had no worker left.
    for (const task of tasks) ledger.updateIf("driver_tasks", task, { lead }, { lead: crew.lead });
  }
}

/** With no `--hire`: the team that `init` stored, or else a default one for a lead that has no workers. */
function teamFor({ crew }: DriverContext, repo: string): string[] {
  const { hire } = loadRepoSettings(identityOf(repo));
  const servesHere = ownWorkers(crew).some(
    ({ origin, cwd }) =>
      origin === "adopted" || (origin === "owned" && identityOf(cwd ?? "/") === identityOf(repo)),
  );
  if (hire.length > 0 || servesHere) return hire;
  const kinds = defaultTeam(installedProfiles());
  if (kinds.length === 0) throw noCliFault();
  return kinds;
}

/** A CLI's first start in a folder often asks a question of its own. Gives whether the person answered in time. */
async function awaitStartUp(
  { crew }: DriverContext,
  timeoutMs: number,
  show: (needs: Row[]) => void,
): Promise<boolean> {
  const select = () => ownWorkers(crew).map((worker) => ({ worker, attempt: undefined }));
  const { timedOut } = await follow(crew, select, {
    timeoutMs,
    async until(statuses) {
      const needs = statuses.flatMap((status) => workerNeed(status) ?? []);
      show(needs);
      await Promise.all(statuses.map((status) => announceTrouble(crew, status)));
      return needs.length === 0;
    },
  });
  return !timedOut;
}

/** From the first task's start to the last one's end, over all the commands that have driven them. */
function elapsedOf(tasks: TaskSummary[]): number {
  const ends = tasks.map(({ closed_at }) => closed_at ?? Date.now());
  return tasks.length > 0 ? Math.max(...ends) - Math.min(...tasks.map(({ opened_at }) => opened_at)) : 0;
}

function summaryLines(moment: Moment, title: Line, remarks: string[], repo: string): Line[] {
  const { rows } = moment;
  const layout = layoutNow();
  const needs = needsWithin(rows.filter(isNeed), layout, Number.POSITIVE_INFINITY);
  const next = rows.every(hasEnded)
    ? [piece("For one task's story: ", "dim"), piece(droverLine("show", rows[0]?.name ?? "TASK"), "cyan")]
    : [piece("To go on: ", "dim"), piece(runLine(repo), "cyan")];
  return [
    [...title, piece(`  ${tally(moment)}`, "dim")],
    ...tableOf(rows, layout),
    ...(needs.length > 0 ? [[], ...needs] : []),
    ...remarks.flatMap((remark) => paragraph(remark, 0, "yellow")),
    next,
  ];
}

const TITLES: Record<RunResult["state"], Line> = {
  finished: heading("The run has ended", "green"),
  needs_lead: heading("The time is up", "yellow"),
  working: heading("The time is up", "yellow"),
  stopped: heading("The run was stopped", "yellow"),
};

const { label, repo, base, permission, hire, note, until } = RUN_OPTIONS;

export const RUN: Command = verb({
  name: "run",
  summary: "Have tasks built, reviewed, tested and merged",
  options: {
    tasks: positional(
      repeated(
        text(
          "TASK|FILE",
          "A sentence in quotes, a task file, or an issue's number or URL. With none, the run goes on",
        ),
      ),
    ),
    ...{ label, repo, base, permission, note, until },
    hire: { ...hire, help: "A CLI for each worker, such as claude,codex,claude (default: what init stored)" },
    "read-only": RUN_OPTIONS["read-only"],
    "phase-1": RUN_OPTIONS["phase-1"],
    "max-fixes": RUN_OPTIONS["max-fixes"],
    "take-over": RUN_OPTIONS["take-over"],
    timeout: optional(duration("s", "Leave after this long, with the workers still at work")),
  },
  notes:
    "Exit 0: every task has ended. 3: the run was stopped, or the time is up and a task needs you. 4: the time is up.\nIt is safe to interrupt and to repeat.",
  async answer(flags) {
    const driver = openDriver({ ...DRIVER_FLAGS, "take-over": flags["take-over"] });
    const { ledger } = driver.crew;
    await refuseWorker();
    await inheritFromShells(driver, flags.repo);
    const terms = termsOf("run", { ...flags, wait: true, fold: false, "note-for": [] });
    const backlog: Backlog = {
      ...terms,
      tasks: flags.tasks,
      label: flags.label,
      sentences: true,
      hire: flags.hire ?? teamFor(driver, flags.repo),
    };

    const began = Date.now();
    let ids: number[] = [];
    let startUp: Row[] = [];
    const moment = (): Moment => {
      const tasks = ids.map((id) => summaryOf(ledger, taskById(ledger, id)));
      const rows = tasks.map((task) => {
        const row = rowWithCost(ledger, task);
        // An ended task shows how long it took.
        return task.closed_at ? { ...row, since: Date.now() - (task.closed_at - task.opened_at) } : row;
      });
      const note = ids.length === 0 ? "Reading the tasks and starting the workers" : undefined;
      return {
        rows: [...startUp, ...rows],
        cost: costOfTasks(ledger, ids),
        elapsedMs: elapsedOf(tasks),
        note,
      };
    };
    const remarks = (): string[] =>
      REMARKS.flatMap((name) => (driver.remarks[name] ? String(driver.remarks[name]) : []));
    const progress = flags.json ? undefined : isTerminal() ? liveProgress() : plainProgress();
    const draw = (): void => progress?.show(moment());
    const ticking = setInterval(draw, TICK_MS);
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      process.on(signal, () => {
        progress?.close();
        const title = heading("Left the run; its workers finish their turns", "yellow");
        if (progress && ids.length > 0) printLines(summaryLines(moment(), title, remarks(), flags.repo));
        process.exit(128 + constants.signals[signal]);
      });
    }

    const timeoutMs = flags.timeout ?? Number.POSITIVE_INFINITY;
    const drive = async (): Promise<RunResult> => {
      const onProgress = (tasks: { id: number }[]): void => {
        ids = tasks.map(({ id }) => id);
        draw();
      };
      const result = await caught(() => runBacklog(driver, backlog, { timeoutMs, stays: true, onProgress }));
      if (!(result instanceof Fault)) return result;
      const showNeeds = (needs: Row[]): void => {
        startUp = needs;
      };
      const left = timeoutMs - (Date.now() - began);
      if (result.code !== "agent_blocked" || !(await awaitStartUp(driver, left, showNeeds))) {
        // Once tasks are under way, the person may have walked off.
        if (ids.length > 0)
          await notify(driver.crew, { title: "The run has broken off", body: result.message });
        throw result;
      }
      await Bun.sleep(TICK_MS);
      return await drive();
    };
    draw();
    const result = await drive().finally(() => {
      clearInterval(ticking);
      progress?.close();
    });
    ids = result.tasks.map(({ id }) => id);
    const last = moment();
    const tasks = result.tasks.map((task) => recordOf(rowWithCost(ledger, task)));
    return {
      json: {
        state: result.state === "needs_lead" ? "needs_you" : result.state,
        tasks,
        cost: last.cost,
        remarks: remarks(),
      },
      lines: summaryLines(last, TITLES[result.state], remarks(), flags.repo),
      exit: EXITS[result.state],
    };
  },
});
