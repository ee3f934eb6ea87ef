import { expect } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { byName, conversations, recover } from "../fixtures/round/restart.ts";
import { apply, reportPath } from "../fixtures/round/round.ts";
import { HIRE, Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";

const HOLDING = { agents: { turn: "hold", reportsSession: true } };
const HIRING = { ...WORKING, ...HOLDING };
const TEAM = ["claude", "codex", "claude-2"];
const REMINDER = expect.stringContaining("Your turn was cut off");

const team = (stage) => Promise.all(TEAM.map((name) => stage.worker(name)));
const resuming = ({ launch }, id) => [launch.kind === "codex" ? "resume" : "--resume", id, ...launch.argv];

/** A hired team in an entrusted repository, whose developer is in mid-turn. */
async function building(stage) {
  const round = await Round.open(stage);
  await stage.run("teamlead.sh", ["trust"]);
  const { json } = await round.task("start", round.taskFile(), ...HIRE);
  return {
    round,
    developer: json.seats[0].agent,
    before: await team(stage),
    ids: await conversations(stage),
  };
}

async function briefed(stage, options = {}) {
  const ann = await stage.addWorker("ann", options);
  expect(await apply(stage, { developer: "ann" })).toMatchObject({ exit: 0 });
  return ann;
}

for (const resumeAgents of [false, true]) {
  scene(
    `a team ${resumeAgents ? "that Herdr resumed without its flags" : "of bare shells"} gets back its names, flags, directories, conversations and brief`,
    async (stage) => {
      const { round, developer, before, ids } = await building(stage);
      await stage.server.restart();
      if (resumeAgents)
        await eventually(() => stage.agents.launches().length === 6, "Herdr to resume the agents");
      const resumed = resumeAgents ? await Promise.all(before.map(({ pane }) => stage.worker(pane))) : [];
      expect((await round.task("status")).json.state).toBe("gone");
      stage.script({}, { turn: WORK });

      const result = await recover(stage);
      expect(result, result.stdout).toMatchObject({ exit: 0, json: { state: "recovered" } });
      const after = await team(stage);
      for (const [at, name] of TEAM.entries()) {
        const reminded = name === developer;
        expect(byName(result)[name]).toMatchObject({ state: "restarted", conversation: "resumed", reminded });
        expect(byName(result)[name].noticed).toEqual(
          resumeAgents ? ["it is running without its launch flags"] : undefined,
        );
        expect(after[at].launch).toMatchObject({
          argv: resuming(before[at], ids[name]),
          cwd: stage.repo.path,
        });
        expect(after[at].prompts()).toEqual(reminded ? [REMINDER] : []);
      }
      expect(resumed.map((worker) => worker.input()).join("")).toBe("");
      expect((await stage.call("pane.list")).panes).toHaveLength(4);

      const launches = stage.agents.launches().length;
      const again = await recover(stage);
      expect(again.json.workers).toMatchObject(TEAM.map(() => ({ state: "running", reminded: false })));
      await round.reach("finished", await round.task("wait", ...WAIT.slice(1)));
      expect(round.github.state.merges).toHaveLength(1);
      expect(stage.agents.launches()).toHaveLength(launches);
    },
    { ...HIRING, resumeAgents },
  );
}

scene(
  "a second restart resumes once more, and trust that was revoked is not handed out again",
  async (stage) => {
    const { ids } = await building(stage);
    await stage.server.restart();
    await recover(stage);
    await stage.run("teamlead.sh", ["trust", "--revoke"]);
    await stage.server.restart();
    expect(await recover(stage)).toMatchObject({ exit: 0 });
    const [claude, codex] = (await team(stage)).map(({ launch }) => launch.argv);
    expect(claude.filter((word) => /^--(?:resume|permission|allowed)/.test(word))).toEqual(["--resume"]);
    const roots = expect.stringMatching(/^sandbox_workspace_write\.writable_roots=.*app\/\.git/);
    expect(codex).toEqual(["resume", ids.codex, "--no-daemon", "-c", roots]);
  },
  HIRING,
);

scene(
  "a recovery that is killed as each agent starts and at the reminder, and repeated, doubles nothing",
  async (stage) => {
    const { developer } = await building(stage);
    await stage.server.restart();
    const typed = () =>
      stage.agents
        .launches()
        .some(({ nth }) => nth > 3 && stage.agents.events(nth).some(({ type }) => type === "input"));
    for (const step of [() => stage.agents.launches().length > 3, typed]) {
      const running = stage.start("teamlead.sh", ["task", "recover"]);
      await eventually(step);
      await running.kill("SIGKILL");
    }
    const results = await Promise.all([recover(stage), recover(stage)]);
    expect(results).toMatchObject([{ exit: 0 }, { exit: 0 }]);
    expect(stage.agents.launches()).toHaveLength(6);
    expect((await stage.worker(developer)).prompts()).toEqual([REMINDER]);
  },
  HIRING,
);

scene(
  "a person's agent comes back with that person's flags, and one that has reported is told nothing",
  async (stage) => {
    const args = ["-s", "read-only", "--model", "gpt-x"];
    const ann = await briefed(stage, { kind: "codex", args });
    await ann.report();
    const ids = await conversations(stage);
    await stage.server.restart();
    expect(byName(await recover(stage)).ann).toMatchObject({
      state: "restarted",
      pane_id: ann.pane,
      reminded: false,
    });
    const back = await stage.worker("ann");
    expect([back.launch.argv, back.input()]).toEqual([["resume", ids.ann, ...args], ""]);
    expect(await stage.run("wait-report.sh", ["ann", reportPath(stage, "developer")])).toMatchObject({
      exit: 0,
    });
  },
  HOLDING,
);

scene(
  "a crashed agent whose flags are not on record is started with its report's folder writable",
  async (stage) => {
    const ann = await briefed(stage, {
      args: ["A first prompt"],
      turns: [{ turn: "reply" }],
      reportsSession: false,
    });
    await ann.crash();
    const entry = byName(await recover(stage)).ann;
    expect(entry).toMatchObject({
      state: "restarted",
      conversation: "new",
      reminded: true,
      flags: expect.any(String),
    });
    const back = await stage.worker("ann");
    expect(JSON.parse(back.launch.argv[1]).permissions.additionalDirectories).toContain(
      join(stage.dir, "reports"),
    );
    expect(back.launch.argv).not.toContain("A first prompt");
    await back.report();
    expect(await stage.run("wait-report.sh", ["ann", reportPath(stage, "developer")])).toMatchObject({
      exit: 0,
    });
  },
  HOLDING,
);

scene(
  "a conversation that a clear ended is never resumed",
  async (stage) => {
    const ann = await stage.addWorker("ann", { history: "An earlier task" });
    await stage.run("teamlead.sh", ["adopt", "ann"]);
    await conversations(stage);
    await ann.set({ reportsSession: false });
    await apply(stage, { reviewer: "ann" });
    await stage.run("roster.sh");
    await stage.call("pane.close", { pane_id: ann.pane });
    expect(byName(await recover(stage)).ann).toMatchObject({ conversation: "new", reminded: true });
    expect((await stage.worker("ann")).launch.argv).toEqual([]);
  },
  HOLDING,
);

scene(
  "a missing directory needs a person, a CLI that will not start is exit 2, and one that cannot resume starts afresh",
  async (stage) => {
    const cwd = join(stage.dir, "elsewhere");
    mkdirSync(cwd);
    const ann = await briefed(stage, { cwd });
    await conversations(stage);
    await stage.call("pane.close", { pane_id: ann.pane });
    rmSync(cwd, { recursive: true });
    expect(await recover(stage)).toMatchObject({
      exit: 3,
      json: { state: "needs_person", workers: [{ state: "lost", error: { code: "no_such_folder" } }] },
    });

    mkdirSync(cwd);
    stage.shellRc(`PATH=${stage.dir}/wrap:$PATH`);
    const wrapper = (test) =>
      stage.addProgram(
        "../wrap/claude",
        `${test} && echo No conversation && exit 1\nexec ${stage.dir}/bin/claude "$@"`,
      );
    mkdirSync(join(stage.dir, "wrap"));
    wrapper(`{ [ "$1" = --resume ] || [ ! -e ${stage.dir}/mended ]; }`);
    expect(await recover(stage)).toMatchObject({
      exit: 2,
      json: { state: "error", workers: [{ state: "lost", error: { code: "start_failed" } }] },
    });
    stage.write("mended", "");
    expect(byName(await recover(stage)).ann).toMatchObject({
      state: "restarted",
      conversation: "new",
      reminded: true,
    });
    expect((await stage.worker("ann")).launch.cwd).toBe(cwd);
    expect((await stage.call("pane.list")).panes).toHaveLength(2);
  },
  HOLDING,
);

scene(
  "a start-up dialog gets no key, and the reminder waits for it, but only while the brief is open",
  async (stage) => {
    const { round, developer } = await building(stage);
    const restartIntoDialog = async () => {
      await stage.server.restart();
      stage.script({ name: developer }, { startDialog: "trust" });
      const blocked = await recover(stage);
      expect(blocked).toMatchObject({ exit: 3, json: { state: "blocked" } });
      expect(byName(blocked)[developer].error.dialog).toMatch(/trust/i);
      const back = await stage.worker(developer);
      expect(back.input()).toBe("");
      await back.answer();
      await eventually(async () => (await back.info()).agent_status !== "blocked");
      return back;
    };
    const first = await restartIntoDialog();
    expect(byName(await recover(stage))[developer]).toMatchObject({ reminded: true });
    expect(first.prompts()).toEqual([REMINDER]);

    const second = await restartIntoDialog();
    await round.task("abandon");
    expect(await recover(stage)).toMatchObject({ exit: 0 });
    expect(second.prompts()).toEqual([]);
  },
  HIRING,
);

scene(
  "a recovery that starts before Herdr has resumed the agent starts no second one",
  async (stage) => {
    const ann = await briefed(stage);
    await conversations(stage);
    stage.script({}, { startMs: 1500 });
    await stage.server.restart();
    const result = await recover(stage);
    expect(byName(result).ann, result.stdout).toMatchObject({ state: "rebound", reminded: true });
    expect((await stage.worker(ann.pane)).prompts()).toEqual([REMINDER]);
    expect(stage.agents.launches()).toHaveLength(2);
  },
  { ...HOLDING, resumeAgents: true },
);

scene(
  "an agent that Herdr resumed without its config folder is not taken for the worker",
  async (stage) => {
    // Only Linux shows another process's variables.
    if (process.platform !== "linux") return;
    const folder = join(stage.dir, "work");
    await briefed(stage, { env: { CLAUDE_CONFIG_DIR: folder } });
    await conversations(stage);
    await stage.server.restart();
    await eventually(() => stage.agents.launches().length === 2, "Herdr to resume the agent");
    expect(byName(await recover(stage)).ann.error).toMatchObject({
      code: "worker_unfit",
      message: expect.stringContaining(`without its config folder "${folder}"`),
    });
  },
  { ...HOLDING, resumeAgents: true },
);
