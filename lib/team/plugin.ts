import { join } from "node:path";
import * as v from "valibot";
import { type Command, command } from "../cli/command.ts";
import { choice, positional } from "../cli/options.ts";
import { enqueue, notify, STALL_MS } from "../crew/mod.ts";
import { socketPath } from "../herdr/caller.ts";
import { Herdr } from "../herdr/client.ts";
import { oneAtATime, tryLock } from "../ledger/lock.ts";
import { caught, Fault } from "../util/fault.ts";
import { parseDocument } from "../util/input.ts";
import { logEvent, PLUGIN_ID } from "./folders.ts";
import { drainGod } from "./god.ts";
import { killAndTell } from "./kill.ts";
import { drainTeam } from "./mail.ts";
import { followTeam, type MemberStatus, owesReport, teamNow } from "./member-status.ts";
import { untoldNews, withdrawOutdated } from "./news.ts";
import { readReport } from "./reports.ts";
import { DEFAULT_SPEC, spawnSpec } from "./spawn.ts";
import { loadSpec } from "./spec.ts";
import { statusOfTeam } from "./status.ts";
import { distinct, runsAtWork, runsOfPane } from "./tables.ts";
import {
  godOf,
  isGodPane,
  memberInPane,
  openLedger,
  openTeam,
  type Team,
  teamOf,
  teamsOfPane,
} from "./team.ts";
import type { Answer } from "./verb.ts";

interface HookEvent {
  event: string;
  data: { pane_id?: string; previous_pane_id?: string; agent_status?: string };
}

/** Queues what is new for the god, and tells the user of what needs a person. */
async function announce(team: Team, rows: MemberStatus[]): Promise<void> {
  const { crew, run } = team;
  const news = crew.ledger.transaction(() => {
    withdrawOutdated(team, rows);
    const untold = untoldNews(team, rows);
    for (const item of untold) enqueue(crew, godOf(team), item);
    return untold;
  });
  const lines = news.filter(({ urgent }) => urgent).map(({ line }) => line);
  if (news.some(({ reason }) => reason === "report") && !rows.some(owesReport))
    lines.push("Every worker has reported");
  if (lines.length > 0) await notify(crew, { title: `Team ${run.name}`, body: lines.join("; ") });
}

/** It is at rest with no report. It may be about to count as stalled, and Herdr sends no event for that. */
const isUndecided = (row: MemberStatus): boolean => row.outcome === "resting" && owesReport(row);

/** Keeps this hook running until each resting worker has stalled or gone on. Only one hook a run does so. */
async function awaitStalls(team: Team): Promise<void> {
  const release = tryLock(`the resting workers of ${team.run.dir}`);
  if (!release) return;
  const isOver = (rows: MemberStatus[]): boolean =>
    team.run.lifecycle !== "active" || !rows.some(isUndecided);
  try {
    for (let over = false; !over; ) {
      const until = (now: MemberStatus[]): boolean => isOver(now) || untoldNews(team, now).length > 0;
      const { statuses: rows } = await followTeam(team, { timeoutMs: STALL_MS, until });
      await announce(team, rows);
      await drainGod(team);
      over = isOver(rows);
    }
  } finally {
    release();
  }
}

/** Delivers a run's messages and news. */
async function updateRun(team: Team): Promise<void> {
  const rows = await oneAtATime(`the hook of ${team.run.dir}`, async () => {
    const seen = await teamNow(team);
    await announce(team, seen);
    await drainTeam(team);
    return seen;
  });
  if (rows?.some(isUndecided)) await awaitStalls(team);
}

/** Handles a Herdr event for each run that it concerns. A failure in one run does not stop the others. */
export async function onEvent({ event, data }: HookEvent): Promise<Fault | undefined> {
  const panes = [data.pane_id, data.previous_pane_id].filter((pane) => pane !== undefined);
  const [ledger, socket] = [openLedger(), socketPath()];
  // The event for a closed tab or workspace names no panes, so every run is checked.
  const runs =
    panes.length === 0
      ? runsAtWork(ledger, socket)
      : panes.flatMap((pane) => runsOfPane(ledger, socket, pane));
  const updates = distinct(runs).map((run) =>
    caught(async () => {
      const team = teamOf(ledger, run);
      const worker = panes.map((pane) => memberInPane(team, pane)).find(Boolean)?.name;
      if (worker) logEvent(team.run, event, { worker, status: data.agent_status });
      await updateRun(team);
    }),
  );
  return (await Promise.all(updates)).find((result) => result instanceof Fault);
}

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
    // Nobody would run a plugin action again, so it waits for the setups however long they take.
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
    // It is not marked as read, because a person opened it and the god has yet to see it.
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
