import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { repeated, toggle } from "../cli/options.ts";
import { TIMEOUT } from "../crew/flags.ts";
import type { Standing } from "../crew/tracker.ts";
import { asBegun, awaitTurns } from "../crew/turn-wait.ts";
import { advance } from "./advance.ts";
import { withHolders } from "./holds.ts";
import { reviewOf } from "./result.ts";
import { leadTower, requireStream, streamName, streamsOf } from "./run.ts";
import { isOpen } from "./tables.ts";
import { actionFor, owingOf, paired, summaryOf } from "./view.ts";

export const WAIT: Command = command({
  name: "wait",
  summary: "Wait on all workstreams, until one has a result to review or needs the tower",
  options: {
    name: repeated(streamName("A workstream to wait on, with any that hold it, if not all")),
    all: toggle("Go on until every running one has a result; trouble still ends the wait"),
    timeout: TIMEOUT,
  },
  notes:
    "`changed` names those to review or inspect. Each ends every wait until it is accepted, prompted, reassigned or dropped.",
  async run(values) {
    const tower = await leadTower();
    for (const name of values.name) requireStream(tower, name);
    await advance(tower);
    const all = streamsOf(tower);
    const open = all.filter(isOpen);
    const streams = values.name.length > 0 ? withHolders(values.name, open) : open;
    const wakes = (standings: Standing[]): boolean => {
      const seen = paired(streams, standings).map((each) => ({
        ...each,
        action: actionFor(tower, each, all),
      }));
      const isBusy = seen.some(({ standing, action }) => standing && action === "wait");
      return (
        !isBusy || seen.some(({ action }) => action === "inspect" || (action === "review" && !values.all))
      );
    };
    const watched = await awaitTurns(tower.crew, owingOf(tower, streams), {
      timeoutMs: values.timeout,
      wakes,
    });
    const workstreams = await Promise.all(
      paired(streams, watched.standings.map(asBegun)).map(async (seen): Promise<Record<string, unknown>> => {
        const summary = summaryOf(tower, seen, all);
        return summary.action === "review" ? { ...summary, ...(await reviewOf(tower, seen)) } : summary;
      }),
    );
    const changed = workstreams.filter(({ action }) => action !== "wait").map(({ name }) => name);
    return answer({ ok: true, changed, timed_out: watched.timedOut, open: open.length, workstreams });
  },
});
