import { notify, STALL_MS } from "../crew/mod.ts";
import { socketPath } from "../herdr/caller.ts";
import { tryLock, withLock } from "../ledger/lock.ts";
import { caught, Fault } from "../util/fault.ts";
import { logEvent } from "./folders.ts";
import { drainGod } from "./god.ts";
import { drainTeam } from "./mail.ts";
import { followTeam, type MemberStatus, owesReport, teamNow } from "./member-status.ts";
import { queuePointers, untold, withdrawOutdated } from "./pointers.ts";
import { distinct, runsAtWork, runsOfPane } from "./tables.ts";
import { memberInPane, openLedger, type Team, teamOf } from "./team.ts";

export interface HookEvent {
  event: string;
  data: { pane_id?: string; previous_pane_id?: string; agent_status?: string };
}

/** Queues what is new for the god, and tells the user of what needs a person. */
async function announce(team: Team, rows: MemberStatus[]): Promise<void> {
  const { crew, run } = team;
  const news = crew.ledger.transaction(() => {
    withdrawOutdated(team, rows);
    const pointers = untold(team, rows);
    queuePointers(team, pointers);
    return pointers;
  });
  const lines = news.filter(({ urgent }) => urgent).map(({ line }) => line);
  if (news.some(({ reason }) => reason === "report") && !rows.some(owesReport))
    lines.push("Every worker has reported");
  if (lines.length > 0) await notify(crew, { title: `Team ${run.name}`, body: lines.join("; ") });
}

/** At rest with no report: time will show whether it has stalled, and no event will say so. */
const isUndecided = (row: MemberStatus): boolean => row.outcome === "resting" && owesReport(row);

/** One hook of a run stays until its resting workers are decided. */
async function linger(team: Team): Promise<void> {
  const release = tryLock(`the resting workers of ${team.run.dir}`);
  if (!release) return;
  const isOver = (rows: MemberStatus[]): boolean =>
    team.run.lifecycle !== "active" || !rows.some(isUndecided);
  try {
    for (let over = false; !over; ) {
      const until = (now: MemberStatus[]): boolean => isOver(now) || untold(team, now).length > 0;
      const { statuses: rows } = await followTeam(team, { timeoutMs: STALL_MS, until });
      await announce(team, rows);
      await drainGod(team);
      over = isOver(rows);
    }
  } finally {
    release();
  }
}

/** Herdr drops hooks past 32 at once, so each run has one at work and one in line, which covers all later events. */
async function tend(team: Team): Promise<void> {
  const leaveLine = tryLock(`the next hook of ${team.run.dir}`);
  if (!leaveLine) return;
  const rows = await withLock(`the hook of ${team.run.dir}`, async () => {
    leaveLine();
    const seen = await teamNow(team);
    await announce(team, seen);
    await drainTeam(team);
    return seen;
  });
  if (rows.some(isUndecided)) await linger(team);
}

/** Tends the runs that an event concerns, and no others. One run's fault does not stop the rest. */
export async function onEvent({ event, data }: HookEvent): Promise<Fault | undefined> {
  const panes = [data.pane_id, data.previous_pane_id].filter((pane) => pane !== undefined);
  const [ledger, socket] = [openLedger(), socketPath()];
  // A tab or a workspace closes with no word of its panes.
  const runs =
    panes.length === 0
      ? runsAtWork(ledger, socket)
      : panes.flatMap((pane) => runsOfPane(ledger, socket, pane));
  const tendings = distinct(runs).map((run) =>
    caught(async () => {
      const team = teamOf(ledger, run);
      const worker = panes.map((pane) => memberInPane(team, pane)).find(Boolean)?.name;
      if (worker) logEvent(team.run, event, { worker, status: data.agent_status });
      await tend(team);
    }),
  );
  return (await Promise.all(tendings)).find((result) => result instanceof Fault);
}
