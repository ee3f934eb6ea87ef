import { join } from "node:path";
import * as v from "valibot";
import { type Command, command } from "../../cli/command.ts";
import { choice, positional } from "../../cli/options.ts";
import { socketPath } from "../../herdr/caller.ts";
import { Herdr } from "../../herdr/client.ts";
import { caught, Fault } from "../../util/fault.ts";
import { parseDocument } from "../../util/input.ts";
import { PLUGIN_ID } from "../folders.ts";
import { onEvent } from "../hook.ts";
import { readReport } from "../reports.ts";
import { loadSpec } from "../spec.ts";
import { isGodPane, memberInPane, openLedger, openTeam, type Team, teamsOfPane } from "../team.ts";
import { killAndTell } from "./kill.ts";
import { DEFAULT_SPEC, spawnSpec } from "./spawn.ts";
import { statusOfTeam } from "./status.ts";
import type { Answer } from "./verb.ts";

const maybe = v.optional(v.string());
const EventSchema = v.object({
  event: v.string(),
  data: v.object({ pane_id: maybe, previous_pane_id: maybe, agent_status: maybe }),
});
const ContextSchema = v.object({
  workspace_id: maybe,
  workspace_cwd: maybe,
  focused_pane_id: maybe,
  focused_pane_cwd: maybe,
});

type Context = v.InferOutput<typeof ContextSchema>;
type Acted = Omit<Answer, "json">;

function fromHerdr<S extends v.GenericSchema>(variable: string, schema: S): v.InferOutput<S> {
  const given = process.env[variable];
  if (!given)
    throw new Fault("not_a_plugin_call", `${variable} is not set: only Herdr runs this verb`, {
      next: "herdr plugin link <Drover's folder>",
    });
  return parseDocument("JSON", given, schema, { what: "variable", code: "plugin_error" }, variable);
}

function teamInFocus({ focused_pane_id: pane }: Context): Team | undefined {
  return teamsOfPane(openLedger(), pane)[0];
}

const nowhere = (what: string): Fault =>
  new Fault("wrong_pane", `The focused pane is not ${what}`, {
    next: "Focus such a pane, then invoke the action again",
  });

async function openPane(entrypoint: string, context: Context, env: Record<string, string>): Promise<Acted> {
  const params = { plugin_id: PLUGIN_ID, entrypoint, workspace_id: context.workspace_id, env, focus: true };
  await new Herdr(socketPath()).send("plugin.pane.open", params);
  return { lines: [`opened the ${entrypoint}`] };
}

const ACTIONS = {
  async spawn({ focused_pane_id, focused_pane_cwd, workspace_cwd }: Context): Promise<Acted> {
    const spec = loadSpec(join(focused_pane_cwd ?? workspace_cwd ?? "", DEFAULT_SPEC));
    // Nobody would repeat an action, so it sits out the setups.
    return await spawnSpec(spec, () => focused_pane_id ?? "", Number.POSITIVE_INFINITY);
  },
  async status(context: Context): Promise<Acted> {
    return await statusOfTeam(teamInFocus(context) ?? openTeam(undefined));
  },
  // With no argument to name a run, only the god's own pane says safely which one is meant.
  async kill({ focused_pane_id: pane }: Context): Promise<Acted> {
    const [team, other] = teamsOfPane(openLedger(), pane).filter((each) => isGodPane(each, pane));
    if (!team || other) throw nowhere("the god of exactly one active team");
    return await killAndTell(team, {});
  },
  "open-board": (context: Context): Promise<Acted> =>
    openPane("board", context, { DROVER_RUN: teamInFocus(context)?.run.dir ?? "" }),
  async "open-report"(context: Context): Promise<Acted> {
    const team = teamInFocus(context);
    const member = team && memberInPane(team, context.focused_pane_id);
    if (!team || !member) throw nowhere("a team's worker");
    // A person's reading leaves it unread: the god has yet to see it.
    const { path } = await readReport(team, member);
    return await openPane("report", context, { DROVER_REPORT: path });
  },
};

export const HOOK: Command = command({
  name: "on-agent-status",
  summary: "The plugin's event hook: deliver queued messages and tell the god what is new",
  hidden: true,
  options: {},
  run: async () => ({ fault: await onEvent(fromHerdr("HERDR_PLUGIN_EVENT_JSON", EventSchema)) }),
});

export const ACTION: Command = command({
  name: "action",
  summary: "Run one of the plugin's actions on the focused pane",
  hidden: true,
  options: { id: positional(choice(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[], "The action's id")) },
  async run({ id }) {
    const context = fromHerdr("HERDR_PLUGIN_CONTEXT_JSON", ContextSchema);
    const acted = await caught(() => ACTIONS[id](context));
    const { lines, fault, notice }: Acted = acted instanceof Fault ? { lines: [], fault: acted } : acted;
    const body = fault?.message ?? notice;
    if (body) await caught(() => new Herdr(socketPath()).notify(`Drover: ${id}`, body));
    return { text: lines.join("\n"), fault };
  },
});
