import type { Command } from "../../cli/command.ts";
import { Fault } from "../../util/fault.ts";
import { CONFIRM_PANES } from "../../verbs/flags.ts";
import { becomeGod, reachGod } from "../god.ts";
import { type Revival, recoverTeam } from "../recover.ts";
import { faultLines } from "../render.ts";
import { isGodPane, openTeam, requireActive, runLine } from "../team.ts";
import { RUN, verb } from "./verb.ts";

function revivalLines({ member, worker, state, resumed, noticed, fault }: Revival): string[] {
  const facts = [
    state === "lost" ? state : `${state} in pane ${worker.pane_id}`,
    resumed !== undefined && (resumed ? "its conversation is resumed" : "its conversation is new"),
    ...noticed,
  ];
  return [
    `${member.name}: ${facts.filter(Boolean).join("; ")}`,
    ...(fault ? faultLines(member.name, fault.toJSON()) : []),
  ];
}

export const RECOVER: Command = verb({
  name: "recover",
  summary: "Bring back failed and orphaned workers, after a crash or a Herdr restart",
  options: {
    yes: CONFIRM_PANES,
    run: RUN,
  },
  notes:
    "Each keeps its name, directory, flags, queue and open task. Kill first any worker that should stay dead.",
  async answer({ yes, run: dir }) {
    const team = requireActive(openTeam(dir));
    const { run, crew } = team;
    // A restart gives the god's pane a new terminal too.
    if (crew.caller && isGodPane(team, crew.caller) && !(await reachGod(team)))
      await becomeGod(team, crew.caller);
    const revivals = await recoverTeam(team, yes);
    const stuck = revivals.filter(({ fault }) => fault);
    const flags = yes || stuck.some(({ fault }) => fault?.code === "needs_confirmation") ? ["--yes"] : [];
    const fault =
      stuck.length > 0
        ? new Fault(
            "not_recovered",
            `Not back at work: ${stuck.map(({ member }) => member.name).join(", ")}`,
            {
              next: `Once the user has dealt with each cause: ${runLine(run, "recover", ...flags)}`,
            },
          )
        : undefined;
    const workers = revivals.map(({ member, worker, state, resumed, noticed, fault: error }) => ({
      worker: member.name,
      state,
      pane_id: state === "lost" ? null : worker.pane_id,
      resumed,
      noticed,
      error,
    }));
    return {
      json: { ok: !fault, run: run.dir, workers, error: fault },
      lines: revivals.length > 0 ? revivals.flatMap(revivalLines) : ["No worker needs recovery"],
      fault,
    };
  },
});
