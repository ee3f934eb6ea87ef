import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { injectFaults } from "../fixtures/simulator/inject.ts";
import { linkPlugin, SEAL, spawnTeam, TEAM, TeamRun } from "../fixtures/team/team.ts";

for (const plugin of [false, true]) {
  scene(
    `four workers spawn, talk, report and are torn down, ${plugin ? "with" : "without"} the plugin`,
    async (stage) => {
      if (plugin) await linkPlugin(stage);
      stage.script({}, { turn: "reply", turns: [{ turn: "hold" }] });
      const roster = {
        api: { agent: "codex", role: "builder", branch: "feat/api", task: "Stream rows" },
        ui: { role: "builder", branch: "feat/ui" },
        critic: {},
        scribe: { agent: "codex" },
      };
      const team = await spawnTeam(stage, roster, {
        topology: "mesh",
        setup: ["echo ready > ../$(basename $PWD).setup"],
      });
      const workers = await Promise.all(Object.keys(roster).map((name) => team.worker(name)));
      const [api, ui, critic] = workers;
      expect(team.dir).toStartWith(`${stage.env.XDG_STATE_HOME}/herdr/plugins/drover/runs/demo-`);
      expect(api.launch.cwd).toBe(team.path("worktrees/api"));
      expect(critic.launch.cwd).toBe(stage.repo.path);
      expect(await stage.repo.at(ui.launch.cwd).git("branch", "--show-current")).toBe("feat/ui");
      expect(team.read("worktrees/api.setup")).toBe("ready\n");
      expect((await api.assignment(1)).brief).toContain(`Work in ${api.launch.cwd}.`);
      expect((await stage.call("workspace.list")).workspaces).toHaveLength(5);
      const protocol = team.read("protocols/api.md");
      expect(protocol).toContain("Your peers: ui, critic, scribe.");
      expect(protocol).toContain("on branch `feat/api`");
      expect(team.read("protocols/critic.md")).toContain("Do not run Git");

      // The protocol's own command, as a worker would paste it.
      const contact = /^\/.* god 'what happened'$/m.exec(protocol)[0];
      expect((await stage.run("/bin/sh", ["-c", contact], { pane: null })).stdout).toBe("god: queued\n");
      const toPeer = await team.runWith({ pane: api.pane }, "msg", "ui", "The schema is ready");
      expect(toPeer.stdout).toBe("ui: delivered\n");
      expect((await team.run("msg", "all", "Keep it small")).exit).toBe(0);

      const early = await team.wait("all-reports", "0");
      expect([early.exit, early.json.verdict]).toEqual([2, "timeout"]);
      expect(early.json.messages).toEqual([{ from: "api", text: "what happened" }]);
      const waiting = team.wait("all-reports");
      for (const [at, name] of Object.keys(roster).entries()) {
        stage.write(team.path(`inbox/${name}.md`), `Status: done\nby ${name}\n\n${SEAL}\n`);
        await workers[at].finish();
      }
      const done = await waiting;
      expect([done.exit, done.json.verdict, done.json.messages]).toEqual([0, "reached", []]);
      await ui.event("prompt", 3);
      expect(ui.prompts().slice(1)).toEqual(["[team demo] api: The schema is ready", "Keep it small"]);
      await api.event("prompt", 2);
      expect(api.prompts().slice(1)).toEqual(["Keep it small"]);

      expect((await team.run("report", "api")).stdout).toBe(`${team.path("inbox/api.md")}\n`);
      expect((await team.run("report", "ui", "--head", "2")).stdout).toBe("Status: done\nby ui\n");
      const unread = await team.run("inbox", "--unread", "--json");
      expect(unread.json.map(({ worker }) => worker)).toEqual(["critic", "scribe"]);
      expect(unread.json[0]).toMatchObject({
        report_present: true,
        report_ready: true,
        read: false,
        attention: false,
        stopped_not_done: false,
      });

      const stray = stage.write(`${api.launch.cwd}/notes.txt`, "unsaved");
      const refused = await stage.run(TEAM, ["kill", team.dir, "--remove-worktrees"]);
      expect(refused.exit).toBe(1);
      expect(refused.stderr).toContain("?? notes.txt");
      expect(workers.map((worker) => worker.isAlive())).toEqual([true, true, true, true]);
      expect(readFileSync(stray, "utf8")).toBe("unsaved");
      const sha = await stage.repo.at(api.launch.cwd).commit({});
      const killed = await stage.run(TEAM, ["kill", team.dir, "--remove-worktrees", "--json"]);
      expect([killed.exit, killed.json.lifecycle]).toEqual([0, "ended"]);
      expect(killed.json.workers[0].worktree).toMatchObject({ removed: true, unpushed_commits: 1 });
      expect(existsSync(api.launch.cwd)).toBe(false);
      expect(await stage.repo.git("rev-parse", "feat/api")).toBe(sha);
      await eventually(() => workers.every((worker) => !worker.isAlive()));
      expect((await stage.call("workspace.list")).workspaces).toHaveLength(1);
      expect(team.read("protocols/api.md")).toBe(protocol);
      expect((await team.wait("any-report")).exit).toBe(1);
      expect((await team.run("report", "critic")).exit).toBe(0);
    },
  );
}

scene(
  "kill ends one worker, keeps worktrees until asked, and ends the run with its last worker",
  async (stage) => {
    stage.script({}, { turn: "hold" });
    const team = await spawnTeam(stage, { one: { role: "builder", branch: "one" }, two: {} });
    const [one, two] = await Promise.all([team.worker("one"), team.worker("two")]);
    const terminal = team.wait("all-terminal");
    const report = team.wait("report:two");
    expect((await stage.run(TEAM, ["kill"])).exit).toBe(1);
    expect((await stage.run(TEAM, ["kill", team.dir, "--worker", "nobody"])).exit).toBe(1);
    expect((await stage.run(TEAM, ["kill", team.dir], { pane: two.pane })).stderr).toContain("self_target");

    const first = await stage.run(TEAM, ["kill", team.dir, "--worker", "one", "--json"]);
    expect(first.json).toMatchObject({
      lifecycle: "active",
      workers: [{ lifecycle: "ended", closed: one.pane }],
    });
    expect(two.isAlive()).toBe(true);
    expect((await team.wait("report:one")).json).toMatchObject({ verdict: "dead_worker", reason: "ended" });
    expect((await team.run("msg", "one", "hello")).stderr).toContain("one is ended");

    expect((await stage.run(TEAM, ["kill", team.dir, "--worker", "two", "--json"])).json.lifecycle).toBe(
      "ended",
    );
    expect((await terminal).exit).toBe(0);
    expect([(await report).exit, (await report).json.verdict]).toEqual([4, "inactive_run"]);
    expect(existsSync(one.launch.cwd)).toBe(true);

    await stage.repo.git("worktree", "lock", one.launch.cwd);
    expect((await stage.run(TEAM, ["kill", team.dir, "--remove-worktrees"])).exit).toBe(1);
    await stage.repo.git("worktree", "unlock", one.launch.cwd);
    expect((await stage.run(TEAM, ["kill", team.dir, "--remove-worktrees"])).exit).toBe(0);
    expect(existsSync(one.launch.cwd)).toBe(false);
  },
);

scene("an adopted agent is briefed once, and keeps its pane when it is released", async (stage) => {
  const [guest, asked] = await Promise.all([
    stage.addWorker(null, { kind: "codex" }),
    stage.addWorker("asked"),
  ]);
  expect((await stage.run(TEAM, ["adopt", stage.lead.pane_id, "--name", "me"])).stderr).toContain("no_agent");
  expect((await stage.run(TEAM, ["adopt", guest.pane, "--name", "all"])).stderr).toContain("reserved");
  const args = [
    "adopt",
    guest.pane,
    "--name",
    "guest",
    "--team",
    "found",
    "--brief",
    stage.write("b.md", "Count the tests"),
    "--json",
  ];
  const team = new TeamRun(stage, (await stage.run(TEAM, args)).json.run);
  expect((await stage.run(TEAM, args)).json.run).toBe(team.dir);
  expect((await team.wait("report:guest")).exit).toBe(0);
  expect(guest.prompts()).toHaveLength(1);
  expect((await guest.assignment()).brief).toContain("Count the tests");
  expect(team.read("protocols/guest.md")).toContain("Do not run Git");
  expect((await team.run("adopt", guest.pane, "--name", "twin")).stderr).toContain("already_in_team");
  expect((await team.run("adopt", asked.pane, "--name", "guest")).stderr).toContain("name_taken");
  expect((await stage.run(TEAM, ["adopt", asked.pane, "--name", "x", "--team", "other"])).stderr).toContain(
    "ambiguous_run",
  );
  const mesh = await spawnTeam(stage, { peer: {} }, { topology: "mesh" });
  expect((await mesh.run("adopt", asked.pane, "--name", "asked")).stderr).toContain("mesh_is_closed");
  expect((await stage.run(TEAM, ["adopt", asked.pane, "--name", "asked"])).stderr).toContain("ambiguous_run");

  await asked.dialog();
  expect((await team.run("adopt", "asked", "--name", "asked", "--json")).json.brief).toBe("queued");
  const killed = await stage.run(TEAM, ["kill", team.dir, "--json"]);
  expect(killed.json.workers).toMatchObject([
    { lifecycle: "released", told: true },
    { lifecycle: "released", told: false },
  ]);
  expect((await guest.event("prompt", 2)).text).toContain("You are released");
  expect([guest.isAlive(), asked.isAlive(), asked.input()]).toEqual([true, true, ""]);
});

scene("with no --run a pane gets its own newest run, and a new god can take a run over", async (stage) => {
  const older = await spawnTeam(stage, { dev: {} }, { name: "zebra" });
  const newer = await spawnTeam(stage, { dev: {} }, { name: "aardvark" });
  const pane = await stage.addPane();
  const foreign = await stage.run(TEAM, ["spawn", "--agents", "codex", "--json"], { pane });
  expect(foreign.json.workers[0].worker).toBe("codex-1");
  expect((await stage.run(TEAM, ["status", "--json"])).json.run).toBe(newer.dir);
  const [first, second] = await Promise.all([older.worker("dev"), newer.worker("dev")]);
  expect(first.pane).not.toBe(second.pane);
  expect((await stage.run(TEAM, ["msg", "god", "from the old team"], { pane: first.pane })).exit).toBe(0);

  await stage.call("pane.close", { pane_id: stage.lead.pane_id });
  const { god, workers } = (await stage.run(TEAM, ["status", older.dir, "--json"], { pane })).json;
  expect(god).toMatchObject({ gone: true, queued: 1 });
  expect(workers[0]).toMatchObject({ worker: "dev", agent: "claude", lifecycle: "running" });
  expect((await stage.run("/bin/sh", ["-c", god.next], { pane })).exit).toBe(0);
  expect((await older.runWith({ pane }, "inbox")).stdout).toContain("message from dev: from the old team");
  expect(first.prompts()).toHaveLength(1);
});

scene(
  "a kill that cannot close a pane, or is cut short, says so and can be repeated",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    const failClose = (effect) =>
      injectFaults(stage.server.socket, { calls: [{ method: "pane.close", effect, code: "busy" }] });
    await failClose("error");
    expect((await team.run("kill")).exit).toBe(1);
    expect(await team.status()).toMatchObject({ lifecycle: "active", workers: [{ lifecycle: "failed" }] });

    await failClose("hang");
    const killing = team.start("kill");
    await eventually(async () => (await team.status()).lifecycle === "ended");
    await killing.kill();
    await injectFaults(stage.server.socket, {});
    const [{ code, next }] = (await team.status()).triage;
    expect([code, dev.isAlive()]).toEqual(["half_killed", true]);
    expect((await stage.run("/bin/sh", ["-c", next])).exit).toBe(0);
    await eventually(() => !dev.isAlive());
  },
  { herdr: "simulator" },
);
