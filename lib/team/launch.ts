import { join } from "node:path";
import { profileOf } from "../agents/profile-of.ts";
import { briefOrHold, type Crew, type Launched, launch, numbered, reserve, type Sent } from "../crew/mod.ts";
import { requireRepository } from "../git/git.ts";
import { provision } from "../git/provision.ts";
import type { Provisioned } from "../git/worktree.ts";
import type { Pane } from "../herdr/schemas.ts";
import { deliveryOf, latestAttempt } from "../ledger/attempts.ts";
import { withLock } from "../ledger/lock.ts";
import type { Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { checkBranches, createRun, digestOf, firstBrief, type Plan, setupOf } from "./create.ts";
import { inboxOf, logEvent, readFoldersOf } from "./folders.ts";
import { drainTeam } from "./mail.ts";
import { isLive, membersOf, runsOfPane, type TeamMember } from "./tables.ts";
import { members, refresh, requireActive, rosterLock, type Team, workerOf } from "./team.ts";

/** What this command did for one worker. Nothing is set for one that was not pending. */
export interface Spawned {
  member: TeamMember;
  launched?: Launched;
  /** Its branch was there before this team. */
  continues?: boolean;
  sent?: Sent;
  fault?: Fault;
}

/** Long enough for another spawn of this run to get through its setup. */
const PATIENCE_MS = 15 * 60_000;

/** The run that an earlier `spawn` of this plan made, or else a new one. */
export function runFor(crew: Crew, plan: Plan, god: Pane): Promise<Team & { isNew: boolean }> {
  const { ledger, herdr, lead } = crew;
  return withLock(`the runs of ${lead} on ${herdr.socket}`, async () => {
    for (const run of runsOfPane(ledger, herdr.socket, lead)) {
      if (run.name !== plan.name || run.cwd !== plan.cwd || run.god_pane !== lead) continue;
      const live = membersOf(ledger, run).filter(isLive);
      if (live.length === 0) continue;
      if (run.print === digestOf(plan)) {
        ledger.update("team_runs", run, setupOf(plan));
        return { crew, run, isNew: false };
      }
      if (live.some(({ lifecycle }) => lifecycle === "pending")) {
        const message = `Team ${run.name} is half spawned from another version of this spec`;
        throw new Fault("half_spawned", message, {
          next: `Finish it with \`${selfLine("spawn", "--resume", run.dir)}\`, or end it with \`${selfLine("kill", run.dir, "--remove-worktrees")}\``,
        });
      }
    }
    return { ...createRun(crew, { ...plan, ...(await checkBranches(plan)) }, god), isNew: true };
  });
}

async function makeWorktree(
  { run }: Team,
  { name, cwd, branch }: TeamMember,
  patienceMs: number,
): Promise<Provisioned | undefined> {
  if (!branch) return undefined;
  const setup = {
    setup: JSON.parse(run.setup),
    timeoutMs: run.setup_timeout_ms ?? undefined,
    log: join(run.dir, "logs", `setup-${name}.log`),
  };
  return await provision(
    requireRepository(run.cwd),
    { path: cwd, branch, base: run.base ?? "HEAD" },
    patienceMs,
    setup,
  );
}

async function start(team: Team, member: TeamMember): Promise<[Worker, Launched]> {
  const { crew, run } = team;
  const { name, kind, cwd, role } = member;
  const [task, branch] = [member.task ?? undefined, member.branch ?? undefined];
  const worker = await reserve(crew, { names: numbered(name), kind, key: `team:${member.id}`, task, role });
  crew.ledger.update("team_members", member, { worker_id: worker.id });
  const launched = await launch(crew, worker, {
    ...JSON.parse(member.launch),
    cwd,
    branch,
    worktree: branch && cwd,
    place: { workspace: `${run.name}/${name}` },
    paneLabel: task,
    writable: [
      inboxOf(run),
      ...(profileOf(crew.settings, worker).launch.readsAnywhere ? [] : readFoldersOf(run)),
    ],
  });
  return [worker, launched];
}

/** Opens a pending worker's first attempt, once, and counts it as running from then on. */
export async function briefMember(team: Team, member: TeamMember, worker: Worker): Promise<Sent> {
  const { crew, run } = team;
  const sent = await briefOrHold(crew, worker, firstBrief(run, member), { sender: "god" });
  crew.ledger.update("team_members", member, { lifecycle: "running", error: null });
  logEvent(run, "briefed", { worker: member.name, state: sent.state });
  return sent;
}

/** Whether it still needs its first brief: none was sent, or the one that was may still be in its composer. */
export function awaitsBrief(team: Team, member: TeamMember): boolean {
  const worker = member.lifecycle === "running" && !member.task_id ? workerOf(team, member) : undefined;
  const attempt = worker && latestAttempt(team.crew.ledger, worker);
  const delivery = attempt?.state === "open" ? deliveryOf(team.crew.ledger, attempt) : undefined;
  return member.lifecycle === "pending" || delivery?.state === "unconfirmed";
}

async function advance(team: Team, member: TeamMember, patienceMs: number): Promise<Spawned> {
  const { ledger } = team.crew;
  if (!awaitsBrief(team, member) || member.adopted) return { member };
  const result = await caught(async () => {
    const earlier = workerOf(team, member);
    // If a brief may have gone out, no new agent is started, since two would then do the same work.
    const wasBriefed = earlier && latestAttempt(ledger, earlier)?.held === 0;
    const worktree = wasBriefed ? undefined : await makeWorktree(team, member, patienceMs);
    const [worker, launched] = wasBriefed ? [earlier] : await start(team, member);
    if (wasBriefed) ledger.update("team_members", member, { lifecycle: "running", error: null });
    return { launched, continues: worktree === "attached", sent: await briefMember(team, member, worker) };
  });
  if (!(result instanceof Fault)) return { member, ...result };
  ledger.update("team_members", member, { error: result.message });
  logEvent(team.run, "launch_stopped", { worker: member.name, error: result.message });
  return { member, fault: result };
}

/** Launches and briefs every pending worker, side by side. Safe to kill and repeat. `patienceMs` is for the setups. */
export async function advanceTeam(team: Team, patienceMs: number): Promise<Spawned[]> {
  const job = (): Promise<Spawned[]> =>
    Promise.all(members(requireActive(refresh(team))).map((member) => advance(team, member, patienceMs)));
  const spawned = await withLock(rosterLock(team.run), job, PATIENCE_MS);
  await drainTeam(
    team,
    spawned.filter(({ sent }) => sent?.state === "queued").map(({ member }) => member.name),
  );
  return spawned;
}
