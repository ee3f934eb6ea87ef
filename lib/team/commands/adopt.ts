import { resolve } from "node:path";
import * as v from "valibot";
import type { Command } from "../../cli/command.ts";
import { defaulted, matching, type Option, optional, positional, text } from "../../cli/options.ts";
import { requireCaller } from "../../herdr/caller.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { adopt, findAdoptee } from "../adopt.ts";
import { createRun } from "../create.ts";
import { protocolPath, reportPath } from "../folders.ts";
import { findGod } from "../god.ts";
import { evidence } from "../render.ts";
import { readBrief, TeamName, WorkerName } from "../spec.ts";
import {
  crewFor,
  isGodPane,
  memberInPane,
  members,
  openLedger,
  openTeam,
  runLine,
  type Team,
  teamsOfPane,
} from "../team.ts";
import { misuse, RUN, verb } from "./verb.ts";

const named = (schema: v.GenericSchema<string>, help: string): Option<string> => ({
  help,
  value: "NAME",
  schema: v.pipe(v.string(), schema),
});

/** This god's one active run, or else a new one. */
async function teamToJoin(pane: string, teamName: string | undefined): Promise<Team> {
  const caller = requireCaller();
  const ledger = openLedger();
  const [own, ...more] = teamsOfPane(ledger, caller.pane).filter((team) => isGodPane(team, caller.pane));
  const isRepeat = own && own.run.name === teamName && (members(own).length === 0 || memberInPane(own, pane));
  if (own && (more.length > 0 || (teamName && !isRepeat))) {
    const dirs = [own, ...more].map(({ run }) => run.dir).join(", ");
    throw new Fault("ambiguous_run", `This pane is already the god of: ${dirs}`, {
      next: "Repeat the command with --run <dir>, and no --team",
    });
  }
  if (own) return own;
  const crew = crewFor(ledger, caller.socket, caller.pane);
  const [god] = await Promise.all([findGod(crew, caller.pane), findAdoptee(crew, pane)]);
  return createRun(
    crew,
    {
      name: teamName ?? "adhoc",
      topology: "star",
      cwd: canonical("."),
      setup: [],
      god: { target: "self" },
      workers: [],
    },
    god,
  );
}

export const ADOPT: Command = verb({
  name: "adopt",
  summary: "Take an agent that is already running into a star team",
  options: {
    pane: positional(text("PANE", "The agent's pane id, or its Herdr name")),
    name: named(WorkerName, "Its name in the team"),
    role: defaulted(matching("TEXT", /^[^\x00-\x1f\x7f]+$/, "one line", "Its role"), "adopted worker"),
    brief: optional(text("FILE", "Its brief. Without one it is told to carry on")),
    run: RUN,
    team: optional(
      named(TeamName, "The name of the run to start, where this pane leads none (default: adhoc)"),
    ),
  },
  notes: "An adopted worker runs no Git, and kill leaves its pane open.",
  async answer({ pane, name, role, brief: file, run: dir, team: teamName }) {
    if (dir && teamName) throw misuse("adopt", "Give --run or --team, not both");
    const brief = file && readBrief(resolve(file));
    const team = dir ? openTeam(dir) : await teamToJoin(pane, teamName);
    const { run } = team;
    const { member, sent } = await adopt(team, { pane, name, role, brief });
    const places = { protocol: protocolPath(run, name), report: reportPath(run, name) };
    const held = sent?.reason
      ? [
          `held: ${sent.reason.message}`,
          ...evidence(sent.reason.details),
          `  It goes out during: ${runLine(run, "wait", "--until", "any-report")}`,
        ]
      : [];
    return {
      json: {
        ok: true,
        run: run.dir,
        worker: name,
        lifecycle: member.lifecycle,
        ...places,
        brief: sent?.state,
        held: sent?.reason,
      },
      lines: [
        `${name} ${sent ? `adopted (brief ${sent.state}) into` : "is already in"}: ${run.dir}`,
        ...held,
      ],
    };
  },
});
