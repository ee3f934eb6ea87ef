import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { repeated, toggle } from "../cli/options.ts";
import { asBegun, awaitTurns, type WorkerStatus } from "../crew/mod.ts";
import { TIMEOUT } from "../verbs/flags.ts";
import { advance } from "./advance.ts";
import { withBlockers } from "./blockers.ts";
import { reviewOf } from "./result.ts";
import { leadTower, requireWorkstream, workstreamName, workstreamsOf } from "./run.ts";
import { isOpen } from "./tables.ts";
import { actionFor, owingOf, paired, summaryOf } from "./view.ts";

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
    const all = workstreamsOf(tower);
    const open = all.filter(isOpen);
    const workstreams = values.name.length > 0 ? withBlockers(values.name, open) : open;
    const wakes = (standings: WorkerStatus[]): boolean => {
      const seen = paired(workstreams, standings).map((each) => ({
        ...each,
        action: actionFor(tower, each, all),
      }));
      const isBusy = seen.some(({ standing, action }) => standing && action === "wait");
      return (
        !isBusy || seen.some(({ action }) => action === "inspect" || (action === "review" && !values.all))
      );
    };
    const watched = await awaitTurns(tower.crew, owingOf(tower, workstreams), {
      timeoutMs: values.timeout,
      wakes,
    });
    const listed = await Promise.all(
      paired(workstreams, watched.standings.map(asBegun)).map(
        async (seen): Promise<Record<string, unknown>> => {
          const summary = summaryOf(tower, seen, all);
          return summary.action === "review" ? { ...summary, ...(await reviewOf(tower, seen)) } : summary;
        },
      ),
    );
    const changed = listed.filter(({ action }) => action !== "wait").map(({ name }) => name);
    return answer({ ok: true, changed, timed_out: watched.timedOut, open: open.length, workstreams: listed });
  },
});
