import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { repeated, toggle } from "../cli/options.ts";
import { type Assignment, asWorkingOrStalled, follow, type WorkerStatus } from "../crew/mod.ts";
import { TIMEOUT } from "../verbs/flags.ts";
import { advance } from "./advance.ts";
import { blockersOf, withBlockers } from "./blockers.ts";
import { reviewOf } from "./result.ts";
import {
  assignmentsOf,
  leadTower,
  openTower,
  requireWorkstream,
  workstreamName,
  workstreamsOf,
} from "./run.ts";
import { isOpen, latestCheck, type Workstream } from "./tables.ts";
import { actionFor, summaryOf, withStatuses, workstreamsNow } from "./view.ts";

export const STATUS: Command = command({
  name: "status",
  summary: "Show the run: every workstream, and what is recorded",
  options: {},
  async run() {
    const tower = openTower();
    const { crew, run } = tower;
    const all = workstreamsOf(tower);
    const [verification, review] = (["verification", "review"] as const).map((what) => {
      const check = latestCheck(crew.ledger, run, what);
      return check ? { passed: Boolean(check.passed), note: check.note } : null;
    });
    const listed = (await workstreamsNow(tower, all)).map((seen) => summaryOf(tower, seen, all));
    const { id, kind, cwd, finished_at } = run;
    return answer({
      ok: true,
      run: id,
      kind,
      cwd,
      finished: Boolean(finished_at),
      verification,
      review,
      workstreams: listed,
    });
  },
});

export const WAIT: Command = command({
  name: "wait",
  summary: "Wait on all workstreams, until one has a result to review or needs the tower",
  options: {
    name: repeated(workstreamName("A workstream to wait on, with any that hold it, if not all")),
    all: toggle("Go on until every running one has a result; trouble still ends the wait"),
    timeout: TIMEOUT,
  },
  notes:
    "`changed` names those to review or inspect. Each ends every wait until it is accepted, prompted, reassigned or dropped.",
  async run(values) {
    const tower = await leadTower();
    for (const name of values.name) requireWorkstream(tower, name);
    await advance(tower);
    const awaited = (all: Workstream[]): Workstream[] =>
      values.name.length > 0 ? withBlockers(values.name, all.filter(isOpen)) : all.filter(isOpen);
    const until = (statuses: WorkerStatus[]): boolean => {
      const all = workstreamsOf(tower);
      const current = withStatuses(awaited(all), statuses);
      const actions = current.map((each) => actionFor(each, all));
      // One that is held by others cannot move by itself. Any other is at work, or another command is launching it.
      const isBusy = current.some(
        ({ workstream }, at) =>
          actions[at] === "wait" &&
          (workstream.state === "running" || blockersOf(workstream, all).length === 0),
      );
      return !isBusy || actions.includes("inspect") || (actions.includes("review") && !values.all);
    };
    const select = (): Assignment[] => assignmentsOf(tower, awaited(workstreamsOf(tower)));
    const { statuses, timedOut } = await follow(tower.crew, select, { timeoutMs: values.timeout, until });
    const all = workstreamsOf(tower);
    const listed = await Promise.all(
      withStatuses(awaited(all), statuses.map(asWorkingOrStalled)).map(
        async (each): Promise<Record<string, unknown>> => {
          const summary = summaryOf(tower, each, all);
          return summary.action === "review" ? { ...summary, ...(await reviewOf(tower, each)) } : summary;
        },
      ),
    );
    const open = all.filter(isOpen);
    const changed = listed.filter(({ action }) => action !== "wait").map(({ name }) => name);
    return answer({ ok: true, changed, timed_out: timedOut, open: open.length, workstreams: listed });
  },
});
