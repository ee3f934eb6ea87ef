import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { runsOf, spawnTeam, TEAM, TeamRun, writeSpec } from "../fixtures/team/team.ts";

const builder = (branch) => ({ role: "builder", branch });

scene("a bad spec is an error that names the cause, and nothing is made", async (stage) => {
  const cases = [
    [{ dev: { brnch: "x" } }, {}, "brnch"],
    [{ dev: {} }, { topolgy: "mesh" }, "topolgy"],
    [{ dev: {} }, { topology: "ring" }, "ring"],
    [{ dev: {} }, { name: "../up" }, "no slash"],
    [{ dev: {} }, { cwd: "nowhere" }, "nowhere"],
    [{ dev: {} }, { setup_timeout: "soon" }, "setup_timeout"],
    [{}, { workers: [] }, "needs a worker"],
    [{ god: {} }, {}, '"god" is reserved'],
    [{ Dev: {} }, {}, '"Dev"'],
    [{ dev: {}, twin: { name: "dev" } }, {}, '"dev" twice'],
    [{ dev: { agent: "clod" } }, {}, '"clod"'],
    [{ dev: { agent: "gemini" } }, {}, "gemini"],
    [{ dev: { brief: "absent.md" } }, {}, "absent.md"],
    [{ dev: { role: "builder" } }, {}, 'no "branch"'],
    [{ dev: { branch: "x" } }, {}, "no worktree"],
    [{ one: builder("x"), two: builder("x") }, {}, 'two workers the branch "x"'],
    [{ dev: builder("a..b") }, {}, "not a valid branch"],
    [{ dev: builder("main") }, {}, "is checked out"],
  ];
  for (const [roster, top, cause] of cases) {
    const { exit, stderr } = await stage.run(TEAM, ["spawn", writeSpec(stage, roster, top)]);
    expect({ exit, stderr }).toEqual({ exit: 1, stderr: expect.stringContaining(cause) });
  }
  const absent = await stage.run(TEAM, ["spawn", "--json"]);
  expect([absent.exit, absent.json.ok]).toEqual([1, false]);
  expect(absent.json.error.message).toContain("herdr-team.toml");
  expect((await stage.run(TEAM, ["spawn", stage.write("torn.toml", 'name = "a')])).stderr).toContain("TOML");
  expect([runsOf(stage), stage.agents.launches()]).toEqual([[], []]);
});

scene("a dry run reads a spec from Windows and the user's launchers, and makes nothing", async (stage) => {
  const table = (flag) =>
    `[fast]\ncommand = ["claude", "${flag}"]\nsubmit_verify = true\nreads_agents_md = "pointer"`;
  stage.write(`${stage.env.XDG_CONFIG_HOME}/herdr/plugins/config/drover/agents.toml`, table("--usual"));
  stage.write("given/agents.toml", table("--given"));
  const spec = writeSpec(stage, { dev: { agent: "fast", ...builder("feat/a") } }, { setup: ["touch ran"] });
  stage.write(spec, `\ufeff# A team\r\n\r\n${readFileSync(spec, "utf8").replaceAll("\n", "\r\n")}`);
  const dry = async (env) =>
    (await stage.run(TEAM, ["spawn", spec, "--dry-run", "--json"], { env, pane: null })).json;
  expect((await dry({})).workers).toMatchObject([
    { worker: "dev", branch: "feat/a", command: expect.arrayContaining(["--usual"]), queues_midturn: false },
  ]);
  expect((await dry({ HERDR_PLUGIN_CONFIG_DIR: `${stage.dir}/given` })).workers[0].command).toContain(
    "--given",
  );
  expect((await stage.run(TEAM, ["spawn", spec, "--dry-run"])).stdout).toContain(
    ` trust ${stage.repo.path}\n`,
  );
  expect([runsOf(stage), await stage.repo.git("branch", "--list", "feat/a")]).toEqual([[], ""]);
});

scene("--agents makes a shared-tree team, whose launches can write the inbox", async (stage) => {
  stage.script({}, { turn: "reply" });
  const env = { HERDR_PLUGIN_STATE_DIR: `${stage.dir}/elsewhere` };
  const { stdout } = await stage.run(TEAM, ["spawn", "--agents", "claude,codex"], { env });
  const team = new TeamRun(stage, /^team run created: (.*)$/m.exec(stdout)[1]);
  expect(team.dir).toStartWith(`${stage.dir}/elsewhere/runs/adhoc-`);
  const [claude, codex] = await team.workers("claude-1", "codex-2");
  expect([claude.launch.cwd, codex.launch.cwd]).toEqual([stage.repo.path, stage.repo.path]);
  for (const folder of ["inbox", "briefs", "protocols", "messages"])
    expect(claude.launch.argv.join(" ")).toContain(team.path(folder));
  const roots = JSON.stringify([team.path("inbox"), `${stage.repo.path}/.git`]);
  expect(codex.launch.argv).toContain(`sandbox_workspace_write.writable_roots=${roots}`);
  expect(codex.launch.argv).not.toContain("--add-dir");

  expect((await stage.run("/bin/sh", ["-c", /unattended after: (.*)$/m.exec(stdout)[1]])).exit).toBe(0);
  const entrusted = await spawnTeam(stage, { dev: { agent: "codex" } });
  expect((await entrusted.worker("dev")).launch.argv.join(" ")).toContain(
    `--add-dir ${entrusted.path("inbox")}`,
  );
});

scene("workers are set up side by side, and one workspace is opened for each", async (stage) => {
  // Neither setup can end before the other has begun.
  const meet = 'touch "$PWD.here"; until [ -e ../one.here ] && [ -e ../two.here ]; do sleep 0.1; done';
  const roster = { one: builder("one"), two: builder("two") };
  const team = await spawnTeam(stage, roster, { setup: [meet, "echo installed"], setup_timeout: 60 });
  expect(team.read("logs/setup-two.log")).toContain("installed");
  expect((await stage.call("workspace.list")).workspaces).toHaveLength(3);
  const again = await stage.run(TEAM, ["spawn", `${stage.dir}/plan/team.toml`]);
  expect(again.stdout).toStartWith(`team run resumed: ${team.dir}\n`);
  expect((await team.workers("one", "two")).map((worker) => worker.prompts().length)).toEqual([1, 1]);
});

scene("a setup that fails or hangs half-spawns the team, and --resume does only the rest", async (stage) => {
  const mended = `${stage.dir}/mended`;
  const setup = [
    `[ -e ${mended} ] || case $PWD in */slow) sleep 600;; *) echo no network; exit 3;; esac`,
    "touch set-up",
  ];
  const roster = { slow: builder("slow"), broken: builder("broken"), critic: {} };
  const half = await stage.run(TEAM, ["spawn", writeSpec(stage, roster, { setup, setup_timeout: "5s" })]);
  const team = new TeamRun(stage, runsOf(stage)[0]);
  expect(half.exit).toBe(1);
  expect(half.stdout).toStartWith(`team run created: ${team.dir}\n`);
  expect(half.stdout).toMatch(/slow: .* was stopped after 5 s/);
  expect(half.stdout).toMatch(/broken: .* failed with exit 3/);
  expect(team.read("logs/setup-broken.log")).toContain("no network");
  expect((await team.wait("report:critic")).exit).toBe(0);
  const stuck = await team.wait("all-reports");
  expect([stuck.exit, stuck.json.reason]).toEqual([3, "not_launched"]);
  expect(half.stderr).toContain(stuck.json.triage[0].next);

  for (const text of ["First", "Second"])
    expect((await team.run("msg", "slow", text)).stdout).toStartWith("slow: queued");
  stage.write(mended, "");
  expect((await stage.run("/bin/sh", ["-c", stuck.json.triage[0].next])).exit).toBe(0);
  expect((await team.wait("all-reports")).exit).toBe(0);
  const [slow, broken, critic] = await team.workers("slow", "broken", "critic");
  await slow.event("prompt", 3);
  expect(slow.prompts().slice(1)).toEqual(["First", "Second"]);
  expect([broken.prompts().length, critic.prompts().length, stage.agents.launches().length]).toEqual([
    1, 1, 3,
  ]);
  expect(existsSync(team.path("worktrees/broken/set-up"))).toBe(true);
});

scene("a spec with its setup corrected finishes the same run; any other change is refused", async (stage) => {
  const spawn = (branch, command) =>
    stage.run(TEAM, ["spawn", writeSpec(stage, { dev: builder(branch) }, { setup: [command] }), "--json"]);
  const half = await spawn("dev", "false");
  expect((await spawn("other", "true")).json.error.message).toContain("another version of this spec");
  expect((await spawn("dev", "true")).json).toMatchObject({ ok: true, resumed: true, run: half.json.run });
});

scene("a half-spawned team can be killed, worktrees and all", async (stage) => {
  const spec = writeSpec(stage, { dev: builder("dev") }, { setup: ["false"] });
  const { run } = (await stage.run(TEAM, ["spawn", spec, "--json"])).json;
  expect((await stage.run(TEAM, ["kill", run, "--remove-worktrees"])).exit).toBe(0);
  expect(readdirSync(`${run}/worktrees`)).toEqual([]);
  expect((await stage.run(TEAM, ["spawn", "--resume", run])).stderr).toContain("inactive_run");
});

scene("a trust dialog gets no key, and the brief follows the person's answer", async (stage) => {
  stage.script({}, { startDialog: "trust" });
  const team = await spawnTeam(stage, { dev: { agent: "codex" } });
  const dev = await team.worker("dev");
  expect((await team.wait("blocked")).json.triage).toMatchObject([
    { code: "blocked", dialog: expect.stringMatching(/trust/i) },
  ]);
  expect(dev.input()).toBe("");
  await dev.answer();
  await eventually(async () => (await team.wait("report:dev")).exit === 0);
  expect(dev.prompts()).toHaveLength(1);
});
