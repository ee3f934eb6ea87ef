import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { oneBrief } from "../fixtures/harness/one-brief.ts";
import { measure, plan, refusal } from "../fixtures/harness/quota.ts";
import { scene } from "../fixtures/harness/scene.ts";

const agents = { a: { headroom_pct: 65 }, c: { headroom_pct: "73" }, d: { headroom_pct: 45 } };

scene("plan works from a snapshot file outside Herdr, and writes nothing", async (stage) => {
  const text = `\uFEFF{ // by hand\r\n"measured_at": "2020-01-01T00:00:00Z", "agents": ${JSON.stringify(agents)},\r\n}`;
  const snapshot = stage.write("snapshot.json", text);
  const run = (...args) => plan(stage, ["--snapshot", snapshot, ...args], { pane: null });
  const { exit, json } = await run(
    "--roles",
    "reviewer, tester,developer",
    "--exclude",
    "tester=a",
    "--exclude",
    "tester=z",
  );
  expect(exit).toBe(0);
  expect(Object.entries(json.assignments)).toEqual([
    ["reviewer", "d"],
    ["tester", "c"],
    ["developer", "a"],
  ]);
  expect(json.snapshot_ref).toEqual({ source: snapshot, measured_at: "2020-01-01T00:00:00Z" });
  expect(json.rationale[0]).toStartWith(
    "developer -> a (headroom 65%; weight 12; projected 53%; round floor 40%",
  );
  expect(json.rationale[1]).toContain("excluded: a z");
  expect(json.rationale).toContain("note: z is excluded from tester, but is no measured worker");
  expect(json.rationale).toContainEqual(expect.stringContaining("note: d's reading is stale"));

  const config = stage.write("config.json", { role_costs: { reviewer: 80 } });
  const reweighed = (await run("--config", config)).json;
  expect(reweighed.assignments.reviewer).toBe("c");
  expect(reweighed.rationale).toContain("note: c is projected to run out as reviewer");

  const stdin = JSON.stringify({ agents: { ...agents, c: { headroom_pct: true } } });
  const junk = await plan(stage, ["--snapshot", "-", "--roles", "release"], { stdin });
  expect([junk.json.assignments, junk.json.workers.c.headroom_pct]).toEqual([{ release: "a" }, null]);
  expect(junk.stderr).toContain("c's headroom_pct true is not a number");
  expect(existsSync(`${stage.env.XDG_STATE_HOME}/drover`)).toBe(false);
});

scene("plan names why it cannot plan", async (stage) => {
  const from = ["--snapshot", stage.write("snapshot.json", { agents })];
  const cases = [
    [[], "has been measured"],
    [["--snapshot", stage.write("torn.json", '{"agents": {')], "is not valid JSON"],
    [["--snapshot", stage.write("list.json", { agents: [] })], "expected an object"],
    [[...from, "--roles", ","], "No roles"],
    [[...from, "--roles", "tester,tester"], "named twice"],
    [[...from, "--roles", "a,b,c,d"], "fewer workers (a, c, d)"],
    [[...from, "--roles", "a,b,c,d,e,f,g,h,i"], "limit of 8"],
    [[...from, "--exclude", "judge=a"], 'role "judge"'],
    [[...from, "--exclude", "tester=a,c,d"], "tester=a,c,d leave nobody for tester"],
    [
      [...from, "--exclude", "tester=a,c", "--exclude", "reviewer=a,c"],
      "leave only d for tester and reviewer",
    ],
  ];
  for (const [args, reason] of cases) {
    const result = await plan(stage, args);
    expect([...refusal(result), result.stdout]).toEqual([1, "plan_error", ""]);
    expect(JSON.parse(result.stderr).message).toContain(reason);
  }
  expect(refusal(await plan(stage, ["--exclude", "tester"]))).toEqual([2, "usage_error"]);
  expect(refusal(await plan(stage, ["--config", stage.write("bad.json", "{")]))).toEqual([1, "config_error"]);
});

scene(
  "plan passes over a worker that has taken a brief, rotates on a tie, and keeps leads apart",
  async (stage) => {
    const [first] = await Promise.all(["a", "b"].map((name) => stage.addWorker(name, { turn: "hold" })));
    const developer = async () => (await plan(stage, ["--roles", "developer"])).json;
    await measure(stage);
    expect((await developer()).assignments).toEqual({ developer: "a" });
    expect(await oneBrief(stage, "a").apply()).toMatchObject({ exit: 0 });
    expect(await developer()).toMatchObject({
      assignments: { developer: "b" },
      workers: { a: { busy: true } },
    });
    await first.report();
    expect(await developer()).toMatchObject({
      assignments: { developer: "b" },
      workers: { a: { busy: false } },
    });
    expect(refusal(await plan(stage, [], { pane: await stage.addPane() }))).toEqual([1, "plan_error"]);
  },
);
