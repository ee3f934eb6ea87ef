import { expect } from "bun:test";
import { join } from "node:path";
import { GitHub } from "../fixtures/gh/github.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { apply, briefFlags, errorOf } from "../fixtures/round/round.ts";
import { injectFaults } from "../fixtures/simulator/inject.ts";

async function roster(stage, options) {
  const { agents } = (await stage.run("roster.sh", [], options)).json;
  return Object.fromEntries(agents.map((agent) => [agent.name, agent]));
}

function applyPlan(stage, agent, more = [], round = 1) {
  const plan = stage.write("plan.json", { assignments: { developer: agent } });
  return stage.run("teamlead.sh", [
    "apply",
    "--assignments",
    plan,
    ...briefFlags(stage, ["developer"], round),
    ...more,
  ]);
}

scene("an agent in another repo, or of another lead, is not measured, cleared or briefed", async (stage) => {
  const other = await stage.addRepo("other");
  const [ann, far, taken, boss] = await Promise.all([
    stage.addWorker("ann"),
    stage.addWorker("far", { cwd: other.path }),
    stage.addWorker("taken"),
    stage.addWorker("boss"),
  ]);
  await stage.run("teamlead.sh", ["adopt", "taken"], { pane: boss.pane });
  expect(await roster(stage)).toMatchObject({
    ann: { kind: "claude", pane_id: ann.pane, state: "idle", on_team: true, origin: "found" },
    far: { on_team: false, adopt: expect.stringMatching(/teamlead\.sh adopt far$/) },
    taken: { on_team: false, serves: { workflow: "teamlead", lead: boss.pane } },
    boss: { on_team: false },
  });
  expect(Object.keys((await stage.run("teamlead.sh", ["measure"])).json.agents)).toEqual(["ann"]);
  const refused = errorOf(await applyPlan(stage, "far"));
  expect(refused.error).toBe("not_on_team");
  expect(errorOf(await applyPlan(stage, "taken")).error).toBe("serves_another");
  expect(errorOf(await apply(stage, { developer: "taken" })).error).toBe("serves_another");
  expect((await stage.run("teamlead.sh", ["standup"])).json.block).not.toMatch(/far|taken|boss/);
  expect(far.input() + taken.input() + boss.input()).toBe("");

  expect(await stage.run("sh", ["-c", refused.next])).toMatchObject({ exit: 0 });
  expect(await applyPlan(stage, "far")).toMatchObject({ exit: 0 });
  expect(await applyPlan(stage, "taken", ["--take-over"], 2)).toMatchObject({ exit: 0 });
  expect([far, taken].map((worker) => worker.prompts().length)).toEqual([1, 1]);
});

scene("names in config.json are the team, wherever they sit, and nobody else is", async (stage) => {
  const other = await stage.addRepo("other");
  await Promise.all([stage.addWorker("ann"), stage.addWorker("far", { cwd: other.path })]);
  stage.write("home/.config/teamlead/config.json", { agents: [{ name: "far" }, { name: "away" }] });
  expect(await roster(stage)).toMatchObject({ ann: { on_team: false }, far: { on_team: true } });
  const measured = await stage.run("teamlead.sh", ["measure"]);
  expect(measured).toMatchObject({ exit: 1, json: { failed_agents: ["away"] } });
  const { snapshots } = (await stage.run("teamlead.sh", ["state"])).json;
  expect(snapshots).toMatchObject([{ measured_at: measured.json.measured_at, agents: { far: {} } }]);
});

scene(
  "the caller is left out, unnamed agents get their command, and a dropped name is restored",
  async (stage) => {
    const [me, nameless] = await Promise.all([
      stage.addWorker("me"),
      stage.addWorker(null, { kind: "codex" }),
    ]);
    const asMe = { pane: me.pane };
    expect((await stage.run("roster.sh", [], asMe)).json).toEqual({
      caller: { pane_id: me.pane },
      agents: [],
      unnamed: [
        { kind: "codex", pane_id: nameless.pane, rename: `herdr agent rename ${nameless.pane} <name>` },
      ],
    });
    expect(errorOf(await stage.run("teamlead.sh", ["adopt", "me"], asMe)).error).toBe("self_target");
    await stage.call("agent.rename", { target: nameless.pane, name: "bo" });
    await stage.run("teamlead.sh", ["adopt", "bo"], asMe);
    await stage.call("agent.rename", { target: nameless.pane, name: null });
    expect(await roster(stage, asMe)).toMatchObject({ bo: { origin: "adopted" } });
    expect((await nameless.info()).name).toBe("bo");
  },
);

scene(
  "an agent that is started again in its pane rejoins, but never inherits an open brief",
  async (stage) => {
    const first = await stage.addWorker("ann", { turn: "hold" });
    await apply(stage, { developer: "ann" });
    await first.exit();
    await eventually(async () => (await stage.call("agent.list")).agents.length === 0);
    const second = await stage.addWorker("ann", { pane: first.pane });
    const refused = errorOf(await applyPlan(stage, "ann"));
    expect(refused).toMatchObject({ error: "worker_replaced", next: expect.stringContaining("adopt ann") });
    expect(second.input()).toBe("");
    await stage.run("teamlead.sh", ["adopt", "ann"]);
    expect(await applyPlan(stage, "ann")).toMatchObject({ exit: 0 });
    expect(second.prompts()).toHaveLength(1);
  },
);

scene(
  "no Herdr is exit 1, and a Herdr that fails is exit 2 and never an empty roster",
  async (stage) => {
    const noServer = { env: { HERDR_SOCKET_PATH: join(stage.dir, "none.sock") } };
    for (const [script, args] of [
      ["roster.sh", []],
      ["label-workspaces.sh", ["lead"]],
    ]) {
      const refused = (exit, words) => ({ exit, stdout: "", stderr: expect.stringMatching(words) });
      await injectFaults(stage.server.socket, {});
      expect(await stage.run(script, args, { pane: null })).toMatchObject(refused(1, /HERDR_ENV.*\nnext: /));
      expect(await stage.run(script, args, noServer)).toMatchObject(refused(1, /No Herdr server.*\nnext: /));
      expect(await stage.run(script, [...args, "--all"])).toMatchObject(refused(1, /Unknown flag "--all"/));
      for (const effect of ["error", "garbage"]) {
        await injectFaults(stage.server.socket, { calls: [{ method: "session.snapshot", effect }] });
        expect(await stage.run(script, args)).toMatchObject(refused(2, /session\.snapshot/));
      }
    }
    expect(await stage.run("wait-report.sh", ["ann", "/r.md"])).toMatchObject({ exit: 2, stdout: "" });
  },
  { herdr: "simulator" },
);

scene(
  "a worker that Herdr has not yet recognised keeps its kind and its owner",
  async (stage) => {
    await new GitHub(stage.home).host(stage.repo);
    const task = stage.write("task.md", "# Add totals\n");
    const args = ["task", "start", task, "--hire", "claude,claude,claude"];
    const starting = stage.run("teamlead.sh", args);
    const [{ name, kind }] = await eventually(async () => {
      const agents = Object.values(await roster(stage));
      return agents.length > 0 && agents;
    });
    expect(kind).toBe("claude");
    expect(await stage.run("teamlead.sh", ["adopt", name])).toMatchObject({ exit: 0 });
    expect(await starting).toMatchObject({ exit: 0 });
    expect((await roster(stage))[name]).toMatchObject({ kind: "claude", origin: "owned" });
  },
  { agents: { turn: "hold" } },
);
