import * as v from "valibot";
import { type Entry, entryOf, type State } from "../board/entry.ts";
import { type BoardAction, type BoardSource, coreFeed, type Feed } from "../board/feed.ts";
import { LiveBoard } from "../board/live.ts";
import { snapshot } from "../board/snapshot.ts";
import type { Command } from "../cli/command.ts";
import { toggle } from "../cli/options.ts";
import { socketPath } from "../herdr/caller.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { Fault } from "../util/fault.ts";
import { adopt } from "./adopt.ts";
import { mailCount } from "./god.ts";
import { killWorkers } from "./kill.ts";
import { followTeam, isStoppedNotDone, type MemberStatus, teamNow } from "./member-status.ts";
import { sendText } from "./send.ts";
import { WorkerName } from "./spec.ts";
import { distinct, newestRuns, runsAtWork } from "./tables.ts";
import { crewFor, openLedger, openTeam, requireActive, type Team, teamOf } from "./team.ts";
import { triage } from "./triage.ts";
import { misuse, RUN, verb, whyQueued } from "./verb.ts";

/** The board has a column or a state for these, so they need no note. */
const SHOWN: ErrorCode[] = ["attention", "blocked", "out_of_quota", "turn_failed"];

function stateOf(row: MemberStatus, seen: State | undefined): State {
  const { lifecycle, attention } = row.member;
  if (lifecycle === "pending") return seen === "blocked" ? seen : row.abandoned ? "failed" : "starting";
  if (lifecycle !== "running") return lifecycle;
  return row.outcome === "stalled" && isStoppedNotDone(row) && !attention ? "stalled" : (seen ?? "unknown");
}

function teamEntry({ crew, run }: Team, row: MemberStatus): Entry {
  const { member, worker, report, ready, read } = row;
  const core = worker && entryOf(crew.ledger, worker, row);
  const state = stateOf(row, core?.state);
  // A worker is at rest for a moment between any two turns, so only a stall is worth a note.
  const findings = triage(run, row).filter(
    ({ code }) => !SHOWN.includes(code) && (code !== "stopped_not_done" || state === "stalled"),
  );
  return {
    ...core,
    key: `member ${member.id}`,
    name: member.name,
    workflow: "team",
    team: { name: run.name, dir: run.dir },
    kind: member.kind,
    state,
    task: member.task ?? member.role,
    branch: member.branch,
    report: report && { ...report, state: ready ? (read ? "read" : "unread") : "partial" },
    queued: row.queued,
    attention: (member.lifecycle === "running" && member.attention) || undefined,
    notes: [...(core?.notes ?? []), ...findings.map(({ message }) => message)],
  };
}

function teamFeed(team: Team): Feed {
  const entriesOf = (rows: MemberStatus[]): Entry[] => rows.map((row) => teamEntry(team, row));
  return {
    key: team.run.dir,
    look: async () => entriesOf(await teamNow(team)),
    follow: (show) => followTeam(team, { timeoutMs: Infinity, until: (rows) => !show(entriesOf(rows)) }),
  };
}

export async function messageMember(team: Team, to: string, text: string, ack: boolean): Promise<string> {
  const receipts = await sendText(requireActive(team), {
    to,
    text,
    ack,
    from: null,
    id: crypto.randomUUID(),
  });
  const lines = receipts.map(({ state, reason }) => {
    if (state === "failed") throw new Fault("not_delivered", `Not sent: ${reason?.message}`);
    if (state === "unconfirmed") return `Typed to ${to}, but not seen to arrive: look at its pane`;
    const why = reason ? `: ${whyQueued(reason)}` : "";
    return state === "queued" ? `Queued for ${to}${why}` : `Delivered to ${to}`;
  });
  return `${ack ? "Acknowledged. " : ""}${lines.join()}`;
}

async function kill(team: Team, worker: string): Promise<string> {
  const [killed] = await killWorkers(team, { worker });
  if (killed?.error) throw new Fault(killed.error.code, killed.error.message, killed.error);
  return `${killed?.lifecycle === "released" ? "Released" : "Killed"} ${worker}`;
}

async function adoptAs(team: Team, pane: string, name: string): Promise<string> {
  const [issue] = v.safeParse(WorkerName, name).issues ?? [];
  if (issue) throw new Fault("usage_error", issue.message);
  const { sent } = await adopt(team, { pane, name });
  return sent
    ? `Adopted ${name} into ${team.run.name}; its brief is ${sent.state}`
    : `${name} is in the team already`;
}

export function carryOut(team: Team, order: BoardAction): Promise<string> {
  if (order.verb === "adopt") return adoptAs(team, order.pane, order.name);
  const { name } = order.entry;
  if (order.verb === "message") return messageMember(team, name, order.text, false);
  return order.verb === "kill" ? kill(team, name) : messageMember(team, name, "acknowledged", true);
}

/** `board --all` shows a team with no running worker only if it is among this many newest runs. */
const RECENT_RUNS = 10;

function teamSource(team: Team): BoardSource {
  const { crew, run } = team;
  return {
    crew,
    heading() {
      const count = mailCount(team);
      const mail = count > 0 ? [`${count} message${count > 1 ? "s" : ""} for the god`] : [];
      return [`Team ${run.name}`, run.lifecycle === "active" ? run.topology : run.lifecycle, ...mail];
    },
    feeds: () => [teamFeed(team)],
    carryOut: (order) => carryOut(openTeam(run.dir, crew.ledger), order),
  };
}

export function sourceOfAll(ledger: Ledger): BoardSource {
  const socket = socketPath();
  const crew = crewFor(ledger, socket, "");
  const known = new Map<number, Feed>();
  const teamFeeds = (): Feed[] =>
    distinct([...runsAtWork(ledger, socket), ...newestRuns(ledger, socket, RECENT_RUNS)])
      .sort((a, b) => a.id - b.id)
      .map((run) => known.getOrInsertComputed(run.id, () => teamFeed(teamOf(ledger, run))));
  return {
    crew,
    heading: () => ["All workers"],
    feeds: () => [...teamFeeds(), coreFeed(crew, "team")],
    carryOut: (order) => carryOut(openTeam(order.entry?.team?.dir, ledger), order),
  };
}

export const BOARD: Command = verb({
  name: "board",
  summary: "Show the workers live, and message, acknowledge, kill or adopt them with keys",
  options: { run: RUN, all: toggle("Show the workers of every workflow and lead on this Herdr server") },
  notes:
    "Keys: j and k or the arrows select, m messages, g acknowledges attention, K kills after asking, o opens the report in $PAGER, p adopts a pane, q quits. With --json, or with no terminal, it prints the board once.",
  async answer({ run, all, json }) {
    if (run && all) throw misuse("board", "Give --run or --all, not both");
    const ledger = openLedger();
    const dir = run ?? (process.env.DROVER_RUN || undefined);
    // As a plugin pane with no team, show all workers. An error could not be read, as the pane closes when we exit.
    const hasNoTeam = !dir && process.env.HERDR_PLUGIN_ID && newestRuns(ledger, socketPath(), 1).length === 0;
    const source = all || hasNoTeam ? sourceOfAll(ledger) : teamSource(openTeam(dir, ledger));
    const isLive = !json && process.stdin.isTTY && process.stdout.isTTY;
    if (isLive) return { json: undefined, lines: [], exit: await new LiveBoard(source).run() };
    const { workers, lines } = await snapshot(source);
    return { json: { ok: true, workers }, lines };
  },
});
