import { profileOf } from "../agents/profile-of.ts";
import type { Command } from "../cli/command.ts";
import { commaList, defaulted, duration, optional, positional, text, toggle } from "../cli/options.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { previewLaunch } from "../crew/mod.ts";
import { requireCaller, socketPath } from "../herdr/caller.ts";
import { Fault } from "../util/fault.ts";
import { print } from "../util/output.ts";
import { selfLine, shellLine } from "../util/shell.ts";
import { DEFAULT_WAIT } from "../verbs/flags.ts";
import { checkBranches, type Plan, planTeam } from "./create.ts";
import { inboxOf, protocolPath, reportPath } from "./folders.ts";
import { becomeGod, findGod } from "./god.ts";
import { advanceTeam, runFor, type Spawned } from "./launch.ts";
import { adhocSpec, loadSpec, type Spec } from "./spec.ts";
import { crewFor, openLedger, openTeam, requireActive, runLine, type Team, workerOf } from "./team.ts";
import { type Answer, evidence, faultLines, misuse, postureLines, table, verb } from "./verb.ts";

export async function dryRun(settings: Settings, plan: Plan): Promise<Answer> {
  await checkBranches(plan);
  const { name, topology, cwd, setup } = plan;

  const workers = plan.workers.map((worker) => {
    const { launcher, agent, role, branch = null } = worker;
    const { words, posture } = previewLaunch(profileOf(settings, launcher), cwd, {
      ...worker,
      command: launcher.command,
      writable: [inboxOf({ dir: "<run>" })],
    });
    return {
      worker: worker.name,
      agent,
      role,
      branch,
      command: words,
      queues_midturn: launcher.midTurn,
      posture,
    };
  });
  const lines = [
    `dry run: team ${name} (${topology}) in ${cwd}`,
    ...setup.map((each) => `setup: ${each}`),
    ...table(
      workers.map((each) => [
        each.worker,
        each.role,
        each.branch ?? "shared tree",
        shellLine(...each.command),
      ]),
    ),
    ...postureLines(workers),
  ];
  return { json: { ok: true, dry_run: true, team: name, topology, cwd, setup, workers }, lines };
}

export const DEFAULT_SPEC = "herdr-team.toml";

function explain(team: Team, { member, sent, fault }: Spawned): string[] {
  if (fault)
    return faultLines(member.name, {
      ...fault.toJSON(),
      next:
        fault.code === "setup_failed"
          ? `Read ${fault.details.log}. If you correct "setup" in the spec, repeat the spawn of the spec, which resumes this run`
          : fault.next,
    });
  const pane = workerOf(team, member)?.pane_id;
  if (sent?.state === "unconfirmed")
    return [`${member.name}: its brief was entered, but nothing shows that it arrived; look at pane ${pane}`];
  if (!sent?.reason) return [];
  const next = `  next: Have the user deal with pane ${pane}. The brief then goes out during: ${runLine(team.run, "wait", "--until", "any-report")}`;
  return [
    `${member.name}: its brief is held: ${sent.reason.message}`,
    ...evidence(sent.reason.details),
    next,
  ];
}

function describe(team: Team, spawned: Spawned[], isNew: boolean): Answer {
  const { run } = team;
  const workers = spawned.map(({ member, launched, continues, sent, fault }) => ({
    worker: member.name,
    agent: member.agent,
    lifecycle: member.lifecycle,
    pane_id: workerOf(team, member)?.pane_id || null,
    cwd: member.cwd,
    branch: member.branch,
    continues: continues || undefined,
    protocol: protocolPath(run, member.name),
    report: reportPath(run, member.name),
    brief: sent?.state,
    held: sent?.reason,
    posture: launched?.posture,
    error: fault,
  }));
  const stopped = spawned.filter(({ fault }) => fault).map(({ member }) => member.name);
  const isSettingUp = spawned.every(({ fault }) => !fault || fault.code === "setup_running");
  const fault =
    stopped.length > 0
      ? new Fault("half_spawned", `Not launched: ${stopped.join(", ")}`, {
          next: `${isSettingUp ? "The setups go on meanwhile. Wait for them with" : "Put the cause right, then"}: ${selfLine("spawn", "--resume", run.dir)}`,
        })
      : undefined;
  const lines = [
    `team run ${isNew ? "created" : "resumed"}: ${run.dir}`,
    ...table(
      workers.map((each) => [
        each.worker,
        each.agent,
        each.lifecycle,
        each.pane_id,
        each.brief && `brief ${each.brief}`,
        each.continues ? `${each.branch} (an existing branch)` : each.branch,
      ]),
    ),
    ...postureLines(workers),
    ...spawned.flatMap((each) => explain(team, each)),
  ];
  return {
    json: { ok: !fault, run: run.dir, team: run.name, resumed: !isNew, workers, error: fault },
    lines,
    notice: lines[0],
    fault,
  };
}

/** `self` is called only if the spec's god is "self", and gives that pane's id. */
export async function spawnSpec(spec: Spec, self: () => string, patienceMs: number): Promise<Answer> {
  const isSelf = spec.god.target === "self";
  const crew = crewFor(openLedger(), socketPath(), isSelf ? self() : spec.god.target);
  const plan = planTeam(crew.settings, spec);
  const god = await findGod(crew, crew.lead);
  if (!isSelf) crew.lead = god.pane_id;
  const team = await runFor(crew, plan, god);
  // Printed before the launches, so that the folder for `--resume` is known even if this command is killed.
  print(2, `run: ${team.run.dir}`);
  return describe(team, await advanceTeam(team, patienceMs), team.isNew);
}

export const SPAWN: Command = verb({
  name: "spawn",
  summary: "Launch and brief a team, or finish launching one",
  options: {
    spec: positional(optional(text("FILE", `The team spec (default: ${DEFAULT_SPEC})`))),
    agents: optional(text("A,B", "In place of a spec: launch these agents in this folder, with no task yet")),
    "dry-run": toggle("Check the spec and show each worker's command; make nothing"),
    resume: optional(text("DIR", "Launch and brief the pending workers of this run")),
    "take-over": toggle("With --resume: make this pane the run's god"),
    timeout: defaulted(
      duration(
        "s",
        "How long to wait for the worktrees' checkouts and setups, which then go on by themselves",
      ),
      DEFAULT_WAIT,
    ),
  },
  notes:
    "Exit 0: every worker is launched, and briefed or holding its brief behind a dialog. Exit 1: an error, or a half-spawned team.",
  async answer({ spec: file, agents, resume, timeout, "dry-run": isDry, "take-over": takesOver }) {
    if ([file, agents, resume].filter(Boolean).length > 1)
      throw misuse("spawn", "Give only one of a spec, --agents and --resume");
    if (resume ? isDry : takesOver)
      throw misuse("spawn", resume ? "--dry-run does not go with --resume" : "--take-over needs --resume");
    if (resume) {
      const team = requireActive(openTeam(resume));
      if (takesOver) await becomeGod(team, requireCaller().pane);
      return describe(team, await advanceTeam(team, timeout), false);
    }
    const spec = agents ? adhocSpec(commaList(agents)) : loadSpec(file ?? DEFAULT_SPEC);

    if (!isDry) return await spawnSpec(spec, () => requireCaller().pane, timeout);
    const settings = loadSettings();
    return await dryRun(settings, planTeam(settings, spec));
  },
});
