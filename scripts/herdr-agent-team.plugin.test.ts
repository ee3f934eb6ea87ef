import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { handIn } from "../fixtures/agents/brief.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { linkPlugin, runsOf, spawnTeam, TeamRun, writeSpec } from "../fixtures/team/team.ts";
import { ROOT } from "../tools/executables.ts";

const holding = { agents: { turn: "reply", turns: [{ turn: "hold" }] } };

/** Invokes an action as a key binding does, on the focused pane, and gives its entry in Herdr's log. */
async function invoke(stage, action_id, pane_id) {
  await stage.call("workspace.focus", {
    workspace_id: (await stage.call("pane.get", { pane_id })).pane.workspace_id,
  });
  const { log } = await stage.call("plugin.action.invoke", { action_id: `drover.${action_id}` });
  return await eventually(async () => {
    const { logs } = await stage.call("plugin.log.list", { limit: 200 });
    return logs.find(({ log_id, status }) => log_id === log.log_id && status !== "running");
  });
}

const shownAnywhere = (stage, text) =>
  eventually(async () => {
    const { panes } = await stage.call("pane.list");
    const screens = await Promise.all(panes.map(({ pane_id }) => stage.screen(pane_id)));
    return screens.find((screen) => screen.includes(text));
  }, `a pane that shows "${text}"`);

scene("herdr plugin link gives no warning", async (stage) => {
  expect(await stage.run("herdr", ["plugin", "link", ROOT])).toMatchObject({ exit: 0, stderr: "" });
  const [plugin] = (await stage.call("plugin.list")).plugins;
  expect([plugin.plugin_id, plugin.warnings ?? []]).toEqual(["drover", []]);
  expect(plugin.version).toBe(JSON.parse(readFileSync(`${ROOT}/package.json`, "utf8")).version);
});

scene(
  "hooks alone drain a worker's queue and record its death",
  async (stage) => {
    await linkPlugin(stage);
    const team = await spawnTeam(stage, { dev: { agent: "codex" } });
    const dev = await team.worker("dev");
    await dev.dialog();
    await dev.until("blocked");
    for (const text of ["One", "Two"])
      expect((await team.run("msg", "dev", text)).stdout).toStartWith("dev: queued");
    await dev.answer(false);
    await dev.event("prompt", 3);
    expect(dev.prompts().slice(1)).toEqual(["One", "Two"]);
    await stage.call("workspace.close", { workspace_id: (await dev.info()).workspace_id });
    await eventually(() => team.read("inbox/events.jsonl").includes('"event":"orphaned"'));
    const { logs } = await stage.call("plugin.log.list", { limit: 200 });
    expect(logs.filter(({ status }) => status === "failed")).toEqual([]);
  },
  holding,
);

scene(
  "the god is pointed at a report once, and not before the report or over a dialog",
  async (stage) => {
    await linkPlugin(stage);
    const god = await stage.addWorker("boss", { kind: "codex", turns: [] });
    const team = await spawnTeam(stage, { dev: {}, read: {} }, { god: { target: "boss" } });
    const [dev, read] = await team.workers("dev", "read");
    const hooksEnd = () =>
      eventually(
        async () =>
          (await stage.call("plugin.log.list", { limit: 200 })).logs.every(
            ({ status }) => status !== "running",
          ),
        "the hooks to end",
        60_000,
      );
    await dev.finish();
    await dev.until("idle");
    await dev.work();
    await dev.until("working");
    await hooksEnd();
    await god.dialog();
    await god.until("blocked");
    await Promise.all(
      [dev, read].map(async (worker) => {
        await worker.finish(handIn(await worker.assignment(1), "Done", "Done."));
        await worker.until("idle");
      }),
    );
    await hooksEnd();
    expect(god.input()).toBe("");

    await team.runWith({ pane: god.pane }, "report", "read");
    await god.answer(false);
    await god.event("prompt");
    await dev.work();
    await dev.until("working");
    await dev.crash();
    await god.event("prompt", 2);
    await hooksEnd();
    expect(god.prompts()).toEqual([
      `[team demo] dev is done — report: ${team.path("inbox/dev.md")} (unread)`,
      "[team demo] dev is failed",
    ]);
  },
  holding,
);

scene("every action works as Herdr invokes it", async (stage) => {
  await linkPlugin(stage);
  stage.addProgram("less", 'cat "$1"; sleep 600');
  const god = stage.lead.pane_id;
  expect(await invoke(stage, "status", god)).toMatchObject({
    exit_code: 1,
    stderr: expect.stringContaining("no_run"),
  });
  const spec = writeSpec(stage, { dev: { role: "builder", branch: "dev" } });
  stage.write(`${stage.repo.path}/herdr-team.toml`, readFileSync(spec, "utf8"));
  expect(await invoke(stage, "spawn", god)).toMatchObject({ exit_code: 0 });
  const team = new TeamRun(stage, runsOf(stage)[0]);
  expect((await team.wait("all-reports")).exit).toBe(0);
  const dev = await team.worker("dev");
  const newer = await spawnTeam(
    stage,
    { other: {} },
    { name: "newer", god: { target: (await stage.addPane()).pane_id } },
  );

  expect((await invoke(stage, "status", dev.pane)).stdout).toContain(team.dir);
  expect(await invoke(stage, "open-report", dev.pane)).toMatchObject({ exit_code: 0 });
  await shownAnywhere(stage, "The work is done.");
  expect((await team.run("inbox", "--json")).json[0].read).toBe(false);
  expect((await invoke(stage, "kill", dev.pane)).stderr).toContain("wrong_pane");
  expect(await invoke(stage, "kill", god)).toMatchObject({ exit_code: 0 });
  expect([(await team.status()).lifecycle, (await newer.status()).lifecycle]).toEqual(["ended", "active"]);
  expect(existsSync(dev.launch.cwd)).toBe(true);
});
