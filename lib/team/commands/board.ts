import { coreFeed, type Feed } from "../../board/feed.ts";
import { LiveBoard } from "../../board/live.ts";
import { snapshot } from "../../board/snapshot.ts";
import type { BoardSource } from "../../board/source.ts";
import type { Command } from "../../cli/command.ts";
import { toggle } from "../../cli/options.ts";
import { socketPath } from "../../herdr/caller.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { teamFeed } from "../feed.ts";
import { mailCount } from "../god.ts";
import { carryOut } from "../orders.ts";
import { distinct, newestRuns, runsAtWork } from "../tables.ts";
import { crewFor, openLedger, openTeam, type Team, teamOf } from "../team.ts";
import { misuse, RUN, verb } from "./verb.ts";

/** An active run with no running worker stays on the board of all until this many are newer. */
const RECENT_RUNS = 10;

function deckOfTeam(team: Team): BoardSource {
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

function deckOfAll(ledger: Ledger): BoardSource {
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
    // The plugin's pane closes with its command, so an error there could not be read.
    const hasNoTeam = !dir && process.env.HERDR_PLUGIN_ID && newestRuns(ledger, socketPath(), 1).length === 0;
    const deck = all || hasNoTeam ? deckOfAll(ledger) : deckOfTeam(openTeam(dir, ledger));
    const isLive = !json && process.stdin.isTTY && process.stdout.isTTY;
    if (isLive) return { json: undefined, lines: [], exit: await new LiveBoard(deck).run() };
    const { workers, lines } = await snapshot(deck);
    return { json: { ok: true, workers }, lines };
  },
});
