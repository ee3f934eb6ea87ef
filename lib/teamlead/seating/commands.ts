import { resolve } from "node:path";
import * as v from "valibot";
import { type Command, command } from "../../cli/command.ts";
import {
  choice,
  commaList,
  count,
  defaulted,
  duration,
  optional,
  pair,
  repeated,
  text,
  toggle,
} from "../../cli/options.ts";
import { MEASURE_DEFAULTS, ownWorkers } from "../../crew/mod.ts";
import { findCaller } from "../../herdr/caller.ts";
import { aligned } from "../../util/columns.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine, siblingLine } from "../../util/shell.ts";
import { span } from "../../util/span.ts";
import { oneLine, plain } from "../../util/text.ts";
import { carried, LEAD_OPTIONS, NOW, openLead, openStore } from "../lead.ts";
import { adopt, adoptLine, currentTeam } from "../members.ts";
import { type AgentRecord, measureTeam, type Snapshot, type WindowRecord } from "./measure.ts";
import { planAmong, planSeats } from "./plan.ts";
import { planFault } from "./planner.ts";
import { MAX_ROLES } from "./search.ts";
import { readSnapshotFile } from "./snapshot-file.ts";
import { measuredWorkers } from "./snapshots.ts";

const BAR_CELLS = 20;
const HEADINGS = ["WORKER", "STATE", "WINDOW", "LEFT", "RESETS", "READ"];

/** Only a spent window is drawn empty, and only an untouched one full. */
function bar(pct: number): string {
  const exact = (pct / 100) * BAR_CELLS;
  const filled = exact < 1 ? Math.ceil(exact) : Math.floor(exact);
  return `${"█".repeat(filled).padEnd(BAR_CELLS, "░")} ${String(Math.floor(pct)).padStart(3)}%`;
}

function resetCell({ resets, resets_at, has_reset }: WindowRecord, now: number): string {
  if (has_reset) return "has reset";
  if (!resets_at) return resets ?? "";
  const at = new Date(resets_at);
  const local = at.toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" });
  return `${local} (in ${span(at.getTime() - now)})`;
}

function rowsOf(name: string, record: AgentRecord, now: number): string[][] {
  const windows = Object.entries((record.passive ?? record).windows ?? {}).map(([label, window]) => [
    window.counts ? label : `${label} (other model)`,
    bar(window.remaining_pct),
    resetCell(window, now),
    `${window.source}, ${span(window.age_seconds * 1000)} ago`,
  ]);
  const who = [
    record.kind ? `${name} (${record.kind})` : name,
    record.error ? "failed" : (record.state ?? ""),
  ];
  return (windows.length > 0 ? windows : [["no figures"]]).map((cells, at) => [
    ...(at === 0 ? who : ["", ""]),
    ...cells,
  ]);
}

/** One bar per window, for a person. */
export function tableOf({ agents }: Snapshot, now: number): string {
  const body = Object.entries(agents).flatMap(([name, record]) => rowsOf(name, record, now));
  const rows = [HEADINGS, ...body].map((row) => row.map((cell) => plain(cell).replace(/\s/g, " ")));

  const errors = Object.entries(agents).flatMap(([name, { error }]) =>
    error ? oneLine(`${name}: ${error.message}`) : [],
  );
  return [...aligned(rows), ...errors].join("\n");
}

const POLL_ATTEMPTS = 10;
const POLL_INTERVAL_MS = 1000;

const measure = command({
  name: "measure",
  summary: "Read how much quota each worker has left, without interrupting any",
  options: {
    agent: repeated(text("NAME", "Measure only this agent, and adopt it")),
    format: optional(choice(["json", "table"], "The default is a table on a terminal, and JSON elsewhere")),
    "max-age": defaulted(
      duration("s", "Type a usage command only when the passive reading is older than this"),
      `${MEASURE_DEFAULTS.freshMs / 1000}`,
    ),
    "marker-timeout": defaulted(
      duration("ms", "How long a usage screen may take to show"),
      `${MEASURE_DEFAULTS.deadlineMs}`,
    ),
    "marker-poll-attempts": optional(
      count(`Allow this many more poll intervals (${POLL_ATTEMPTS} if only the interval is given)`),
    ),
    "marker-poll-interval": optional(
      duration("s", "The length of each (1 s if only the attempts are given)"),
    ),
    lines: defaulted(
      count("How many rows of the screen, from the bottom, are parsed"),
      `${MEASURE_DEFAULTS.lines}`,
    ),
    "composer-settle": optional(duration("s", "How long the typed command may take to show in the composer")),
    "allow-recovery": toggle("Delete a draft that is in the composer, where the CLI has a safe key for that"),
    now: NOW,
    ...LEAD_OPTIONS,
  },
  notes:
    "Exit 0: every worker was measured, skipped as busy, or has no figures. Exit 1: a precondition failed, or some worker is in failed_agents (the snapshot still prints). Exit 2: bad arguments.",
  async run(flags) {
    const crew = openLead(flags);
    const names = [...new Set(flags.agent)];
    const { workers, missing } =
      names.length > 0
        ? { workers: await adopt(crew, names, flags), missing: [] }
        : await currentTeam(crew, flags);
    if (workers.length + missing.length === 0) {
      throw new Fault("no_workers", "This lead has no workers to measure", {
        next: `${siblingLine("roster.sh")} lists the named agents. Adopt those that should serve: ${adoptLine(flags, ["NAME"])}`,
      });
    }
    const { "marker-poll-attempts": attempts, "marker-poll-interval": interval } = flags;
    const pollMs = attempts || interval ? (attempts ?? POLL_ATTEMPTS) * (interval ?? POLL_INTERVAL_MS) : 0;
    const snapshot = await measureTeam(crew, workers, {
      missing,
      former:
        names.length > 0 ? [] : ownWorkers(crew).filter(({ id }) => !workers.some((each) => each.id === id)),
      measuredAt: flags.now,
      freshMs: flags["max-age"],
      retryUnreadableMs: 0,
      deadlineMs: flags["marker-timeout"] + pollMs,
      lines: flags.lines,
      settleMs: flags["composer-settle"],
      allowRecovery: flags["allow-recovery"],
    });
    const { failed_agents } = snapshot;
    const isTable = flags.format ? flags.format === "table" : process.stdout.isTTY;
    const document = isTable ? { text: tableOf(snapshot, Date.now()) } : { json: snapshot };
    if (failed_agents.length === 0) return document;
    const again = selfLine(
      "measure",
      ...failed_agents.flatMap((name) => ["--agent", name]),
      ...carried(flags),
    );
    const fault = new Fault("measure_incomplete", `Could not measure ${failed_agents.join(", ")}`, {
      next: `Deal with each one's error, then: ${again}`,
      details: { failed_agents },
    });
    return { ...document, fault };
  },
});

const plan = command({
  name: "plan",
  summary: "Give each role to a worker, so that the smallest projected headroom is as high as it can be",
  options: {
    roles: defaulted(
      {
        value: "ROLE,...",
        help: `The roles to fill, ${MAX_ROLES} at most`,
        schema: v.pipe(v.string(), v.transform(commaList)),
      },
      "developer,tester,reviewer",
    ),
    exclude: repeated(pair("ROLE=AGENT[,AGENT...]", "Bar these agents from this role")),
    snapshot: optional(
      text("FILE", "Plan from this output of measure (- is standard input), not from the ledger"),
    ),
    ...LEAD_OPTIONS,
  },
  notes: "It contacts nobody and writes nothing. Exit 1 names why there is no plan. Exit 2: bad arguments.",
  run(flags) {
    const store = openStore(flags);
    const exclude = new Map(
      [...Map.groupBy(flags.exclude, ([role]) => role.trim())].map(([role, bars]) => [
        role,
        [...new Set(bars.flatMap(([, names]) => commaList(names)))],
      ]),
    );
    if (flags.snapshot) {
      const { entrants, measuredAt } = readSnapshotFile(flags.snapshot, store.settings);
      const snapshot_ref = {
        source: flags.snapshot === "-" ? "-" : resolve(flags.snapshot),
        measured_at: measuredAt,
      };
      return {
        json: { schema_version: 1, ...planAmong(store, entrants, flags.roles, exclude), snapshot_ref },
      };
    }
    const workers = measuredWorkers(store.ledger, findCaller());
    if (!workers[0])
      throw planFault("No worker of this lead has been measured", selfLine("measure", ...carried(flags)));
    const snapshot_ref = { source: store.ledger.path, measured_at: workers[0].measured_at };
    const planned = planSeats(store, workers, flags.roles, Object.fromEntries(exclude));
    return { json: { schema_version: 1, ...planned, snapshot_ref } };
  },
});

export const SEATING_COMMANDS: Command[] = [measure, plan];
