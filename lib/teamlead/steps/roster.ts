import { type Program, script } from "../../cli/command.ts";
import { folderOfPane } from "../../herdr/schemas.ts";
import { shellLine } from "../../util/shell.ts";
import { openLead, STEP_EXITS, STORE_OPTIONS, type StoreFlags } from "../lead.ts";
import { adoptLine } from "../members.ts";
import { type Candidate, survey } from "../survey.ts";

function rowOf({ name, kind, agent, origin, claim }: Candidate, flags: StoreFlags): object {
  const isFree = !claim && (origin === undefined || origin === "found");
  return {
    name,
    kind,
    pane_id: agent.pane_id,
    state: agent.agent_status,
    cwd: folderOfPane(agent) ?? null,
    on_team: origin !== undefined,
    origin,
    serves: claim && { workflow: claim.workflow, lead: claim.lead },
    adopt: isFree ? adoptLine(flags, [name]) : undefined,
  };
}

export const ROSTER: Program = script({
  name: "roster.sh",
  summary: "List every named agent but the caller, and say which are on this lead's team.",
  options: STORE_OPTIONS,
  notes: "Exit 0: listed, even if nobody is named. 1: not in a Herdr pane, or no server. 2: Herdr failed.",
  exits: STEP_EXITS,
  async run(flags) {
    const crew = openLead(flags);
    const { session, own, candidates } = await survey(crew);
    const unnamed = session.agents
      .filter(
        (agent) => agent.terminal_id !== own?.terminal_id && !candidates.some((each) => each.agent === agent),
      )
      .map(({ agent, pane_id }) => ({
        kind: agent ?? "unknown",
        pane_id,
        rename: `${shellLine("herdr", "agent", "rename", pane_id)} <name>`,
      }));
    const agents = candidates.map((each) => rowOf(each, flags));
    return { json: { caller: { pane_id: own?.pane_id ?? crew.lead }, agents, unnamed } };
  },
});
