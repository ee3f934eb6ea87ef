import { expect } from "bun:test";
import { measure, refusal } from "../fixtures/harness/quota.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

scene("measure reads each kind's usage screen, closes it and starts no turn", async (stage) => {
  const workers = await Promise.all([
    stage.addWorker("cl", { usage: { session: 37, week: 62.5 } }),
    stage.addWorker("cx", { kind: "codex", usage: { session: 80, week: 10 } }),
    stage.addWorker("gk", { kind: "grok", usage: { week: 5 }, usageTab: 0 }),
    stage.addWorker("fresh", { usage: null }),
  ]);
  const agents = [{ name: "cl" }, { name: "cx" }, { name: "gk" }, { name: "fresh", account: "api-key" }];
  stage.write("home/.config/teamlead/config.json", { agents });
  const { exit, json, stderr } = await measure(stage, ["--now", "2027-01-02T03:04:05Z", "--trace"]);
  expect(exit).toBe(0);
  expect(stderr).toContain("herdr>");
  expect(json).toMatchObject({ schema_version: 1, measured_at: "2027-01-02T03:04:05Z", failed_agents: [] });
  expect(json.agents).toMatchObject({
    cl: {
      kind: "claude",
      state: "idle",
      herdr_state: "idle",
      state_source: "herdr",
      pane_id: workers[0].pane,
      windows: { "Current session": { used_pct: 37, remaining_pct: 63, resets: "6:49pm (UTC)" } },
      credits: null,
      plan: null,
      headroom_pct: 37.5,
      source: "usage-screen",
      skipped: false,
    },
    cx: { headroom_pct: 20, windows: { "Weekly limit": { remaining_pct: 90 } } },
    gk: { headroom_pct: 95 },
    fresh: { headroom_pct: null, windows: {}, skipped: false },
  });
  for (const worker of workers) {
    expect([worker.events("command").length, worker.prompts()]).toEqual([1, []]);
    expect(await worker.condition()).toMatchObject({ usageOpen: false, composer: "" });
  }

  const { stdout } = await measure(stage, ["--format", "table"]);
  expect(stdout).toMatch(
    /^cx \(codex\) +idle +5h limit +█{4}░{16} {2}20% +\w{3},? 18:55 \(in \w+\) +usage-screen, \d+s ago$/m,
  );
  expect(stdout).toMatch(/^fresh \(claude\) +idle +no figures$/m);
  expect((await stage.run("teamlead.sh", ["state"])).json.snapshots).toMatchObject([json, {}]);
});

scene("a busy or blocked worker gets no key, and a false working status is probed", async (stage) => {
  const [busy, blocked, stuck] = await Promise.all([
    stage.addWorker("busy", { kind: "grok" }),
    stage.addWorker("blocked", { kind: "codex", title: "idle" }),
    stage.addWorker("stuck"),
  ]);
  await Promise.all([busy.work(), blocked.dialog("menu"), stuck.set({ title: "working" })]);
  await Promise.all([busy.until("working"), stuck.until("working")]);
  const { exit, json } = await measure(stage);
  expect(exit).toBe(0);
  expect(json.agents).toMatchObject({
    busy: { state: "working", skipped: true, windows: null, headroom_pct: null, passive: null },
    blocked: { state: "blocked", skipped: true, windows: null },
    stuck: { state: "idle", herdr_state: "working", state_source: "probe", headroom_pct: 38 },
  });
  expect([busy.input(), blocked.input()]).toEqual(["", ""]);
});

scene("workers that cannot be measured are named, and the others' figures still print", async (stage) => {
  const [, drafting, garbled] = await Promise.all([
    stage.addWorker("fine", { kind: "codex" }),
    stage.addWorker("drafting", { draft: "half a thou" }),
    stage.addWorker("garbled", { usage: "garbled" }),
  ]);
  const agents = ["fine", "drafting", "garbled", "absent"].map((name) => ({ name }));
  stage.write("home/.config/teamlead/config.json", { agents });
  const result = await measure(stage, ["--marker-timeout", "5s"]);
  expect(refusal(result)).toEqual([1, "measure_incomplete"]);
  expect(result.json.failed_agents.sort()).toEqual(["absent", "drafting", "garbled"]);
  expect(result.json.agents).toMatchObject({
    fine: { headroom_pct: 38 },
    drafting: { headroom_pct: null, skipped: false, error: { code: "composer_occupied" } },
    garbled: { windows: null, error: { code: "parse_error" } },
    absent: { error: { code: "unknown_agent" } },
  });
  expect(drafting.input()).toBe("");
  expect(await garbled.condition()).toMatchObject({ usageOpen: false });
  const recovered = await measure(stage, ["--agent", "drafting", "--allow-recovery"]);
  expect(recovered).toMatchObject({ exit: 0, json: { agents: { drafting: { headroom_pct: 38 } } } });
});

scene("a measure that was killed with the usage screen open is finished by the next", async (stage) => {
  const dev = await stage.addWorker("dev", { usage: "garbled" });
  const running = stage.start("teamlead.sh", ["measure"]);
  await eventually(async () => (await dev.condition()).usageOpen);
  await running.kill("SIGKILL");
  await dev.set({ usage: { week: 11 } });
  expect((await measure(stage)).json.agents.dev).toMatchObject({ skipped: false, headroom_pct: 89 });
  expect(await dev.condition()).toMatchObject({ usageOpen: false, composer: "" });
  expect(dev.prompts()).toEqual([]);
});

scene("measure refuses bad input, and leaves another repository's agent alone", async (stage) => {
  const stranger = await stage.addWorker("stranger", { cwd: (await stage.addRepo("other")).path });
  const config = stage.write("bad.json", { agents: [{ name: "a", config_dir: "relative" }] });
  const results = await Promise.all([
    measure(stage),
    measure(stage, ["--format", "xml"]),
    measure(stage, ["--agent", "nobody"]),
    measure(stage, ["--config", config]),
    measure(stage, [], { pane: null }),
  ]);
  expect(results.map(refusal)).toEqual([
    [1, "no_workers"],
    [2, "usage_error"],
    [1, "unknown_agent"],
    [1, "config_error"],
    [1, "outside_herdr"],
  ]);
  expect(stranger.input()).toBe("");
});
