import * as v from "valibot";
import type { Deck, Order } from "../../board/deck.ts";
import { type Entry, entryOf, type State } from "../../board/entry.ts";
import { coreFeed, type Feed } from "../../board/feed.ts";
import { LiveBoard } from "../../board/live.ts";
import { snapshot } from "../../board/snapshot.ts";
import type { Command } from "../../cli/command.ts";
import { Fault } from "../../cli/fault.ts";
import { toggle } from "../../cli/options.ts";
import { socketPath } from "../../herdr/caller.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { queuedFor } from "../../ledger/messages.ts";
import { adopt } from "../adopt.ts";
import { reportPath } from "../folders.ts";
import { follow } from "../follow.ts";
import { killWorkers } from "../kill.ts";
import { collect } from "../mail.ts";
import { isStoppedNotDone, type Row } from "../row.ts";
import { sendText } from "../send.ts";
import { WorkerName } from "../spec.ts";
import { survey } from "../survey.ts";
import { activeRuns } from "../tables.ts";
import { crewFor, godOf, openLedger, openTeam, requireActive, type Team, teamOf } from "../team.ts";
import { type Trouble, triage } from "../triage.ts";
import { RUN, verb } from "./verb.ts";

/** The board shows these in its own way. */
const SHOWN: Trouble[] = ["attention", "blocked", "out_of_quota"];

function stateOf(row: Row, seen: State | undefined): State {
  const { lifecycle, attention } = row.member;
  if (lifecycle === "pending") return seen === "blocked" ? seen : row.abandoned ? "failed" : "starting";
  if (lifecycle !== "running") return lifecycle;
  return row.outcome === "stalled" && isStoppedNotDone(row) && !attention ? "stalled" : (seen ?? "unknown");
}

function teamEntry({ crew, run }: Team, row: Row): Entry {
  const { member, worker, file, ready, read } = row;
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
    report: file && {
      path: reportPath(run, member.name),
      modifiedAt: file.modifiedAt,
      state: ready ? (read ? "read" : "unread") : "partial",
    },
    queued: row.queued,
    attention: (member.lifecycle === "running" && member.attention) || undefined,
    notes: findings.map(({ message }) => message),
  };
}

function teamFeed(team: Team): Feed {
  const entriesOf = (rows: Row[]): Entry[] => rows.map((row) => teamEntry(team, row));
  return {
    key: team.run.dir,
    async look() {
      collect(team);
      return entriesOf(await survey(team));
    },
    async follow(show) {
      await follow(team, Number.POSITIVE_INFINITY, (rows) => !show(entriesOf(rows)));
    },
  };
}

async function message(team: Team, to: string, text: string, ack: boolean): Promise<string> {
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
    const why = reason ? `: ${reason.message.replace(/, so nothing was sent$/, "")}` : "";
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

function carryOut(team: Team, order: Order): Promise<string> {
  if (order.verb === "adopt") return adoptAs(team, order.pane, order.name);
  const { name } = order.entry;
  if (order.verb === "message") return message(team, name, order.text, false);
  return order.verb === "kill" ? kill(team, name) : message(team, name, "acknowledged", true);
}

function deckOfTeam(team: Team): Deck {
  const { crew, run } = team;
  return {
    crew,
    heading() {
      const { length } = queuedFor(crew.ledger, godOf(team)).filter(({ sender }) => sender);
      const mail = length > 0 ? [`${length} message${length > 1 ? "s" : ""} for the god`] : [];
      return [`Team ${run.name}`, run.lifecycle === "active" ? run.topology : run.lifecycle, ...mail];
    },
    feeds: () => [teamFeed(team)],
    carryOut: (order) => carryOut(openTeam(run.dir, crew.ledger), order),
  };
}

function deckOfAll(ledger: Ledger): Deck {
  const socket = socketPath();
  const crew = crewFor(ledger, socket, "");
  const known = new Map<number, Feed>();
  const teamFeeds = (): Feed[] =>
    activeRuns(ledger, socket)
      .reverse()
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
  async answer({ run, all, ...given }) {
    if (run && all) throw new Fault("usage_error", "Give --run or --all, not both", { kind: "usage" });
    const ledger = openLedger();
    const dir = run ?? (process.env.DROVER_RUN || undefined);
    // The plugin's pane closes with its command, so an error there could not be read.
    const hasNoTeam = !dir && process.env.HERDR_PLUGIN_ID && activeRuns(ledger, socketPath()).length === 0;
    const deck = all || hasNoTeam ? deckOfAll(ledger) : deckOfTeam(openTeam(dir, ledger));
    const isLive = !("json" in given && given.json) && process.stdin.isTTY && process.stdout.isTTY;
    if (isLive) return { json: undefined, lines: [], exit: await new LiveBoard(deck).run() };
    const { workers, lines } = await snapshot(deck);
    return { json: { ok: true, workers }, lines };
  },
});
