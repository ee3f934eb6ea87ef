import { type Line, piece } from "../board/line.ts";
import type { Command } from "../cli/command.ts";
import { positional, repeated, text } from "../cli/options.ts";
import { asOnlooker, statusNow, stopWorker } from "../crew/mod.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { openTasks, stopTasks, taskNamed } from "../teamlead/mod.ts";
import { caught, Fault } from "../util/fault.ts";
import { redact } from "../util/redact.ts";
import { refuseWorker } from "../verbs/repo.ts";
import { allWorkers, assignmentOf, crewFor, DRIVER_FLAGS, isSeated, openLedger } from "./context.ts";
import { commandLine, counted, heading, paragraph } from "./print.ts";
import { droverLine, runLine } from "./status/rows.ts";
import { verb } from "./verb.ts";

interface Interrupted {
  name: string;
  /** Why it may still be at work. */
  failure?: string;
}

/** The workers that are in a turn for a brief of another workflow. Their briefs stay open, and their messages queued. */
async function interruptOthers(ledger: Ledger): Promise<Interrupted[]> {
  const briefed = allWorkers(ledger)
    .map((worker) => assignmentOf(ledger, worker))
    .filter((each) => each.attempt && !isSeated(ledger, each));
  const results = briefed.map(async ({ worker, attempt }): Promise<Interrupted[]> => {
    const crew = crewFor(ledger, worker);
    const result = await caught(async () => {
      const [status] = await statusNow(asOnlooker(crew), [{ worker, attempt: undefined }]);
      // An adopted agent is its owner's again between briefs.
      if (status?.activity !== "working" || (worker.origin !== "owned" && attempt?.state !== "open"))
        return [];
      // Stored first, so that a wait does not take the end of this turn for an answer.
      if (attempt) ledger.update("attempts", attempt, { interrupted_at: Date.now() });
      await stopWorker(crew, worker, { keepsQueue: true });
      return [{ name: worker.name }];
    });
    if (!(result instanceof Fault)) return result;
    return result.code === "herdr_absent" ? [] : [{ name: worker.name, failure: redact(result.message) }];
  });
  return (await Promise.all(results)).flat();
}

export const STOP: Command = verb({
  name: "stop",
  summary: "Interrupt every worker, losing nothing; run goes on from there",
  options: { tasks: positional(repeated(text("TASK", "Stop only these tasks"))) },
  notes: "Exit 1 means that a worker may still be at work. Its task is stopped all the same.",
  async answer({ tasks: names }) {
    await refuseWorker();
    const ledger = openLedger();
    const tasks = names.length > 0 ? names.map((name) => taskNamed(ledger, name)) : openTasks(ledger);
    const [{ stopped, failures }, others] = await Promise.all([
      stopTasks(DRIVER_FLAGS, tasks),
      names.length > 0 ? [] : interruptOthers(ledger),
    ]);
    const interrupted = others.flatMap(({ name, failure }) => (failure ? [] : name));
    const failed = [
      ...failures.map(({ task, message }) => ({ name: task, failure: redact(message) })),
      ...others.filter(({ failure }) => failure),
    ];
    const open = tasks.filter(({ id }) => stopped.some((each) => each.id === id));
    const resumes = [...Map.groupBy(open, ({ checkout }) => checkout)].map(([checkout, group]) =>
      runLine(checkout, ...group.flatMap(({ name, run_id }) => (run_id ? [] : name))),
    );
    const next = [
      ...resumes,
      ...interrupted.map((name) => droverLine("answer", name, "Go on with your task")),
    ];
    const listed = (what: string, all: string[]): Line[] =>
      all.length > 0 ? paragraph(`${what}: ${all.join(", ")}.`) : [];
    const lines = [
      ...listed(
        `Stopped ${counted(stopped.length, "task")}`,
        stopped.map(({ name }) => name),
      ),
      ...listed(`Interrupted ${counted(interrupted.length, "other worker")}`, interrupted),
      ...failed.flatMap(({ name, failure = "" }) => [
        heading(`${name} may still be at work`, "red"),
        ...paragraph(failure, 2),
      ]),
      ...(next.length > 0
        ? [[piece("All edits are kept. To go on:", "dim")], ...next.map((each) => commandLine(each))]
        : []),
    ];
    return {
      json: { stopped: stopped.map(({ name }) => name), interrupted, failed, next },
      lines: lines.length > 0 ? lines : paragraph("Nothing was running."),
      exit: failed.length > 0 ? 1 : 0,
    };
  },
});
