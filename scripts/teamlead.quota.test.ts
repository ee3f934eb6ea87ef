import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { oneBrief } from "../fixtures/harness/one-brief.ts";
import { signal } from "../fixtures/harness/processes.ts";
import { logWindow, measure, plan, rolloutPath, tokenCount } from "../fixtures/harness/quota.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { Round } from "../fixtures/work/round.ts";
import { pathOf } from "../tools/executables.ts";

const HOUR = 3_600_000;

scene(
  "a limit banner spends the whole account until its reset, and prose about limits does not",
  async (stage) => {
    const [spent, , , codex] = await Promise.all([
      stage.addWorker("spent"),
      stage.addWorker("sharer"),
      stage.addWorker("talker", { kind: "grok", usage: { week: 90 } }),
      stage.addWorker("cx", { kind: "codex" }),
    ]);
    await Promise.all([spent.limit(), codex.work()]);
    await codex.finish(
      "You’ve hit your usage limit is what the banner says. Usage limit reached · resets 6:49pm",
    );
    await codex.until("idle");
    const { agents } = (await measure(stage)).json;
    expect(agents.spent).toMatchObject({ headroom_pct: 0, source: "limit-banner", skipped: false });
    expect(agents.spent.windows["Usage limit reached"].resets_at).toEndWith("T18:49:00Z");
    expect([agents.sharer.headroom_pct, agents.cx.headroom_pct]).toEqual([0, 38]);
    expect(spent.input()).toBe("");
    const { json } = await plan(stage, ["--roles", "developer,tester"]);
    expect(json.assignments).toEqual({ developer: "cx", tester: "talker" });
    expect(json.rationale.join("\n")).toMatch(/spent is out of quota \(resets \S+T18:49:00Z\)/);
  },
);

scene(
  "Codex's own logs measure a busy worker, and a weekly window in the primary slot is labelled weekly",
  async (stage) => {
    const home = `${stage.dir}/work-account`;
    stage.write(rolloutPath("home/.codex"), tokenCount({ primary: logWindow(1, 300) }));
    stage.write(rolloutPath(home), tokenCount({ primary: logWindow(71, 10_080), plan_type: "pro" }, 90_000));
    const [busy, idle] = await Promise.all([
      stage.addWorker("busy", { kind: "codex", env: { CODEX_HOME: home } }),
      stage.addWorker("idle", { kind: "codex" }),
    ]);
    if (process.platform !== "linux")
      stage.write("home/.config/teamlead/config.json", {
        agents: [{ name: "busy", config_dir: home }, { name: "idle" }],
      });
    await busy.work();
    const { agents } = (await measure(stage)).json;
    expect(agents.busy).toMatchObject({ skipped: true, windows: null, headroom_pct: null });
    expect(agents.busy.passive).toMatchObject({ headroom_pct: 29, source: "codex-log", plan: "pro" });
    expect(Object.keys(agents.busy.passive.windows)).toEqual(["Weekly limit"]);
    expect(agents.busy.passive.age_seconds).toBeGreaterThanOrEqual(90);
    expect(agents.idle).toMatchObject({ headroom_pct: 99, source: "codex-log" });
    expect([busy.input(), idle.input()]).toEqual(["", ""]);
    const { json } = await plan(stage, ["--roles", "developer"]);
    expect(json.workers.busy).toMatchObject({ headroom_pct: 29, busy: true });
  },
);

scene(
  "null limits and a torn last line are unknown, never free; a window that has reset is",
  async (stage) => {
    const log = rolloutPath("home/.codex");
    stage.write(log, tokenCount(null) + tokenCount({ primary: logWindow(0, 300) }).slice(0, -12));
    const dev = await stage.addWorker("dev", { kind: "codex" });
    await dev.work();
    expect((await measure(stage)).json.agents.dev).toMatchObject({ headroom_pct: null, passive: null });
    expect((await plan(stage, ["--roles", "developer"])).json.workers.dev.headroom_pct).toBeNull();

    stage.write(
      log,
      tokenCount({ primary: logWindow(100, 300, -HOUR), secondary: logWindow(40, 10_080) }, 2 * HOUR),
    );
    expect((await measure(stage)).json.agents.dev.passive).toMatchObject({
      headroom_pct: 60,
      windows: { "5h limit": { has_reset: true, remaining_pct: 100 } },
    });
    expect((await plan(stage, ["--roles", "developer"])).stdout).toContain(
      "dev's reading is stale: it is 2h0",
    );
  },
);

scene("a stale log gives way to app-server, once per account, with no key typed", async (stage) => {
  stage.write(rolloutPath("home/.codex"), tokenCount({ primary: logWindow(5, 10_080) }, HOUR));
  stage.script(
    { kind: "codex" },
    { appServer: "signed-in", usage: { week: 45, models: { "GPT-Spark": 100 } } },
  );
  const workers = await Promise.all(["a", "b"].map((name) => stage.addWorker(name, { kind: "codex" })));
  const { json, stderr } = await measure(stage, ["--trace"]);
  const reading = { headroom_pct: 55, source: "app-server", plan: "plus" };
  expect(json.agents).toMatchObject({ a: reading, b: reading });
  expect(json.agents.a.windows["GPT-Spark Weekly limit"]).toMatchObject({ remaining_pct: 0, counts: false });
  expect(stderr.match(/run> .* app-server/g)).toHaveLength(1);
  expect(workers.map((worker) => worker.input())).toEqual(["", ""]);
});

scene(
  "an app-server that never answers is ended with its children, and the screen is read",
  async (stage) => {
    stage.write("home/.codex/config.toml", "");
    await stage.addWorker("dev", { kind: "codex" });
    const PATH = `${stage.dir}/first:${stage.env.PATH}`;
    const codex = stage.write(
      "first/codex",
      `#!/bin/sh\nsleep 300 &\necho $$ $! > ${stage.dir}/pids\nwait\n`,
    );
    await stage.run("chmod", ["+x", codex]);
    const { json } = await measure(stage, [], { env: { PATH } });
    expect(json.agents.dev).toMatchObject({ headroom_pct: 38, source: "usage-screen" });
    const pids = readFileSync(`${stage.dir}/pids`, "utf8").split(" ").map(Number);
    await eventually(() => pids.every((pid) => !signal(pid, 0)), "the app-server to be gone");
  },
);

scene(
  "the status-line tap measures a busy Claude Code, and keeps the user's own status line",
  async (stage) => {
    const own = { statusLine: { type: "command", command: "grep -o claude-opus | sed s/^/mine:/" } };
    const settings = stage.write("home/.claude/settings.json", own);
    const tap = ["status-line-tap", `${stage.env.XDG_STATE_HOME}/drover/taps`];
    const statusLine = { type: "command", command: [pathOf("teamlead.sh"), ...tap].join(" ") };
    const dev = await stage.addWorker("dev", { args: ["--settings", JSON.stringify({ statusLine })] });
    await eventually(async () => (await stage.screen(dev.pane)).includes("mine:claude-opus"));
    await dev.work();
    await dev.finish();
    await dev.work();
    const passive = await eventually(async () => (await measure(stage)).json.agents.dev.passive);
    expect(passive).toMatchObject({ headroom_pct: 38, source: "status-line" });
    await dev.finish();
    await dev.until("idle");
    expect((await measure(stage)).json.agents.dev).toMatchObject({ skipped: false, source: "status-line" });
    expect(dev.input()).toBe("");
    expect((await measure(stage, ["--max-age", "0"])).json.agents.dev.source).toBe("usage-screen");
    expect(JSON.parse(readFileSync(settings, "utf8"))).toEqual(own);

    // Neither junk on stdin nor a folder that cannot be written costs the user the status line.
    for (const stdin of ["claude-opus {", '{"model":{"id":"claude-opus"}}']) {
      const result = await stage.run("teamlead.sh", ["status-line-tap", `${settings}/taps`], { stdin });
      expect(result).toMatchObject({ exit: 0, stdout: "mine:claude-opus\n", stderr: "" });
    }
  },
);

scene("an older usage screen in the transcript is not taken for the new reading", async (stage) => {
  const stale = { usageInline: true, staleUsage: { session: 1, week: 2 }, usageMs: 700, usage: { week: 70 } };
  await Promise.all([
    stage.addWorker("cx", { kind: "codex", ...stale }),
    stage.addWorker("gk", { kind: "grok", ...stale }),
  ]);
  const { agents } = (await measure(stage)).json;
  expect([agents.cx.headroom_pct, agents.gk.headroom_pct]).toEqual([30, 30]);
  expect(Object.keys(agents.cx.windows)).toEqual(["Weekly limit"]);
});

scene("a spent limit on one model costs only the worker that runs it", async (stage) => {
  const usage = { session: 10, week: 79, models: { Opus: 100 } };
  await Promise.all([
    stage.addWorker("opus", { usage, args: ["--model", "claude-opus-5-6"] }),
    stage.addWorker("sonnet", { usage, args: ["--model", "claude-sonnet-5-6"] }),
  ]);
  const { agents } = (await measure(stage)).json;
  expect([agents.opus.headroom_pct, agents.sonnet.headroom_pct]).toEqual([0, 21]);
  expect((await plan(stage, ["--roles", "developer"])).json.assignments).toEqual({ developer: "sonnet" });
});

scene("two workers on one subscription are one budget, unless the settings say otherwise", async (stage) => {
  await Promise.all([
    ...["a", "b"].map((name) => stage.addWorker(name, { usage: { week: 50 } })),
    stage.addWorker("c", { kind: "codex", usage: { week: 55 } }),
  ]);
  await measure(stage);
  const two = ["--roles", "developer,tester"];
  expect((await plan(stage, two)).json.assignments).toEqual({ developer: "a", tester: "c" });
  const { json } = await plan(stage);
  expect(json.assignments).toEqual({ developer: "a", tester: "c", reviewer: "b" });
  expect(json.workers).toMatchObject({ a: { projected_pct: 33 }, b: { projected_pct: 33 } });

  const agents = [{ name: "a", account: "mine" }, { name: "b", window_group: "work" }, { name: "c" }];
  stage.write("home/.config/teamlead/config.json", { agents });
  await measure(stage);
  expect((await plan(stage, two)).json.assignments).toEqual({ developer: "a", tester: "b" });
});

scene("after one worker is measured alone, the plan still sees all, each with its age", async (stage) => {
  stage.write(rolloutPath("home/.codex"), tokenCount({ primary: logWindow(30, 10_080) }, 120_000));
  const [claude, , grok] = await Promise.all([
    stage.addWorker("cl", { usage: { week: 10 } }),
    stage.addWorker("cx", { kind: "codex" }),
    stage.addWorker("gk", { kind: "grok", usage: { week: 50 } }),
  ]);
  await measure(stage);
  await claude.set({ usage: { week: 80 } });
  const alone = (await measure(stage, ["--agent", "cl"])).json;
  expect(Object.keys(alone.agents)).toEqual(["cl"]);
  const { json } = await plan(stage, [], { pane: null });
  expect(json.assignments).toEqual({ developer: "cx", tester: "gk", reviewer: "cl" });
  expect(json.snapshot_ref.measured_at).toBe(alone.measured_at);
  expect(json.workers.cx.age_seconds).toBeGreaterThanOrEqual(120);
  expect(json.workers.cl.age_seconds).toBeLessThan(json.workers.cx.age_seconds);

  await grok.crash();
  await eventually(async () => !(await measure(stage)).json.agents.gk?.state);
  expect((await plan(stage)).stderr).toContain("fewer workers");
});

scene(
  "a banner that says how long to wait has a reset time, which a later look does not move",
  async (stage) => {
    const error = "You’ve hit your usage limit. Try again in 2 hours 5 minutes.";
    const dev = await stage.addWorker("dev", { kind: "codex", turn: "error", error });
    await oneBrief(stage, "dev").apply();
    await dev.event("error");
    const resetOf = async () =>
      (await measure(stage)).json.agents.dev.windows["Usage limit reached"].resets_at;
    const first = await resetOf();
    expect((Date.parse(first) - Date.now()) / 60_000).toBeCloseTo(125, -0.5);
    await Bun.sleep(1100);
    expect(await resetOf()).toBe(first);
  },
);

scene("the driver does not wait again for a usage screen that could not be read", async (stage) => {
  const round = await Round.open(stage);
  stage.script({}, { usage: "garbled" });
  const dev = await stage.addWorker("dev");
  const ask = async () =>
    (await measure(stage, ["--agent", "dev", "--marker-timeout", "500ms"])).json.agents.dev;
  expect((await ask()).error.code).toBe("parse_error");
  const started = await round.task("start", round.taskFile([]), "--hire", "claude,claude,claude");
  expect(started.json.plan.join()).toContain("headroom is unknown");
  const asked = stage.agents.launches().flatMap(({ nth }) => stage.agents.events(nth));
  expect(asked.filter(({ text, type }) => type === "command" && text === "/usage")).toHaveLength(1);

  // A person's own `measure` always tries.
  await dev.set({ usage: { week: 11 } });
  expect(await ask()).toMatchObject({ headroom_pct: 89 });
});
