import { type Program, script } from "../../cli/command.ts";
import { pair, positional, repeated, text } from "../../cli/options.ts";
import type { Crew } from "../../crew/mod.ts";
import { caught, Fault } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import { oneLine } from "../../util/text.ts";
import { openLead, STEP_EXITS, STORE_OPTIONS } from "../lead.ts";
import { candidateNamed } from "../members.ts";
import { survey } from "../survey.ts";

type Labelled = "renamed" | "unchanged" | "failed" | "skipped";

async function relabel(
  crew: Crew,
  what: "pane" | "workspace",
  id: string,
  [current, wanted]: [string | null | undefined, string],
): Promise<Labelled> {
  if (current === wanted) return "unchanged";
  const failure = await caught(() => crew.herdr.label(what, id, wanted));
  if (!(failure instanceof Fault)) return "renamed";
  warn(failure.message);
  return "failed";
}

export const LABEL_WORKSPACES: Program = script({
  name: "label-workspaces.sh",
  summary: "Name the lead's workspace, each team member's workspace after it, and its pane after its kind.",
  options: {
    "lead-label": positional(text("LABEL", "The name for the lead's workspace")),
    "agent=workspace-id": positional(
      repeated(pair("AGENT=WORKSPACE", "The workspace to name after this agent")),
    ),
    ...STORE_OPTIONS,
  },
  notes:
    "A workspace that a worker shares with the lead or another worker is skipped.\nExit 0: done. 1: bad arguments, or not in Herdr. 2: Herdr failed. 3: some rename failed; the JSON says which.",
  exits: STEP_EXITS,
  async run(flags) {
    const crew = openLead(flags);
    const seen = await survey(crew);
    const { session, own } = seen;
    const chosen = new Map(flags["agent=workspace-id"].map(([name, id]) => [candidateNamed(seen, name), id]));
    const members = seen.candidates.filter((each) => each.origin || chosen.has(each));
    const spaces = members.map((each) => chosen.get(each) ?? each.agent.workspace_id);
    const home = own?.workspace_id;
    const nameSpace = (id: string | undefined, label: string): Promise<Labelled> | Labelled => {
      const current = session.workspaces.find(({ workspace_id }) => workspace_id === id)?.label;
      return id ? relabel(crew, "workspace", id, [current, label]) : "skipped";
    };
    const label = oneLine(flags["lead-label"]);
    const [state, agents] = await Promise.all([
      nameSpace(home, label),
      Promise.all(
        members.map(async ({ name, kind, agent: { pane_id } }, at) => {
          const workspace_id = spaces[at];
          const isShared = [home, ...spaces].filter((id) => id === workspace_id).length > 1;
          const current = session.panes.find((each) => each.pane_id === pane_id)?.label;
          const [workspace, pane] = await Promise.all([
            nameSpace(isShared ? undefined : workspace_id, name),
            relabel(crew, "pane", pane_id, [current, kind]),
          ]);
          return { name, kind, workspace_id, pane_id, workspace, pane };
        }),
      ),
    ]);
    const failed = [state, ...agents.flatMap(({ workspace, pane }) => [workspace, pane])].includes("failed");
    return { exit: failed ? 3 : 0, json: { lead: { workspace_id: home ?? null, label, state }, agents } };
  },
});
