import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { apply, errorOf, reportPath } from "../fixtures/round/round.ts";

const ANSWER = "DONE: Fixed the a|b parser\nPLAN: Rest\nBLOCKED: none";

scene("idle workers are asked at once, and nobody is cleared, interrupted or asked twice", async (stage) => {
  const history = "An earlier task";
  const team = await Promise.all([
    stage.addWorker("zed", { history, turn: "hold" }),
    stage.addWorker("yan", { history, turn: "hold", kind: "codex" }),
    stage.addWorker("busy", { turn: "hold" }),
    stage.addWorker("asks"),
    stage.addWorker("types", { draft: "half a thought" }),
  ]);
  const [zed, yan, busy, asks, types] = team;
  await stage.run("teamlead.sh", ["adopt", "zed", "yan", "busy", "asks", "types"]);
  await Promise.all([apply(stage, { tester: "busy" }, ["--task", "7"]), asks.dialog()]);
  const briefing = busy.input();
  const args = ["standup", "--team", "Shop", "--now", "2027-01-04T09:00"];

  const running = stage.run("teamlead.sh", args);
  await Promise.all([zed.event("prompt"), yan.event("prompt")]);
  await zed.report(ANSWER);
  await yan.report(
    `# Standup\r\n- **Done:** ${"完成了登录页面".repeat(5)}\r\n- **plan**: \x1b[31mTest\r\nBlocked: a key`,
  );
  const { exit, json } = await running;
  expect(exit).toBe(0);
  expect(json).toMatchObject({ answered: ["yan", "zed"], unasked: ["asks", "busy", "types"], silent: [] });
  expect(json.blockers).toEqual([
    { agent: "yan", blocked: "a key" },
    {
      agent: "asks",
      blocked: "at a dialog",
      pane_id: asks.pane,
      dialog: expect.stringContaining("Do you want"),
    },
  ]);
  const lines = json.block.split("\n");
  expect(new Set(lines.map((line) => Bun.stringWidth(line)))).toEqual(new Set([108]));
  expect(lines[1]).toContain("STANDUP — 2027-01-04T09:00 Shop");
  expect(json.markdown_path).toEndWith("/standup-2027-01-04.md");
  expect(readFileSync(json.markdown_path, "utf8").split("\n").slice(4, -1)).toEqual([
    `| yan | — | ${"完成了登录页面".repeat(5)} | Test | a key |`,
    "| zed | — | Fixed the a\\|b parser | Rest | none |",
    "| asks (at a dialog) | — | — | — | at a dialog |",
    expect.stringMatching(/^\| busy \(busy\) \| tester \| — \| tester #7 on feat\/totals, since /),
    "| types (has a draft) | — | — | — | — |",
  ]);

  expect((await stage.run("teamlead.sh", args)).json.block).toBe(json.block);
  expect(zed.prompts().length + yan.prompts().length).toBe(2);
  expect(zed.input() + yan.input()).not.toContain("/clear");
  expect([busy.input(), asks.input(), types.input()]).toEqual([briefing, "", ""]);
  await busy.report();
  expect(await stage.run("wait-report.sh", ["busy", reportPath(stage, "tester")])).toMatchObject({ exit: 0 });
  expect((await stage.run("teamlead.sh", ["state"])).json.assignments).toHaveLength(1);
});

scene(
  "a silent worker keeps its row, the lead can fill it, and a late answer is picked up",
  async (stage) => {
    expect(errorOf(await stage.run("teamlead.sh", ["standup"])).error).toBe("no_team");
    const ann = await stage.addWorker("ann", { turn: "hold" });
    const torn = await stage.run("teamlead.sh", [
      "standup",
      "--extra",
      stage.write("torn.json", { ann: { did: "x" } }),
    ]);
    expect([torn.exit, ann.input()]).toEqual([1, ""]);

    const extra = stage.write("extra.json", {
      ann: { plan: "My guess" },
      bot: { done: "Deployed", note: "CI" },
    });
    const args = ["standup", "--extra", extra, "--roles", stage.write("roles.json", { ann: "architect" })];
    const { json } = await stage.run("teamlead.sh", args, { env: { STANDUP_WAIT_BUDGET_SEC: "0" } });
    expect(json).toMatchObject({ answered: [], unasked: ["bot"], silent: ["ann"] });
    expect(json.block).toMatch(/architect .* My guess [\s\S]* bot \(CI\) .* Deployed/);

    await ann.report(ANSWER);
    const late = (await stage.run("teamlead.sh", args)).json;
    expect(late.answered).toEqual(["ann"]);
    expect(late.block).not.toContain("My guess");
    expect(ann.prompts()).toHaveLength(1);
  },
);

scene("a standup that is killed between the paste and the answer asks once", async (stage) => {
  const ann = await stage.addWorker("ann", { report: ANSWER, swallowEnters: 99 });
  const killed = stage.start("teamlead.sh", ["standup"]);
  await eventually(() => ann.input().includes("Standup"));
  await killed.kill("SIGKILL");
  await ann.set({ swallowEnters: 0 });
  expect((await stage.run("teamlead.sh", ["standup"])).json.answered).toEqual(["ann"]);
  expect(ann.input().match(/Standup/g)).toHaveLength(1);
  expect(ann.prompts()).toHaveLength(1);
});

scene(
  "a worker that died with a brief keeps its row, and one that stops to ask has its pane named",
  async (stage) => {
    const [ann, bo] = await Promise.all([
      stage.addWorker("ann", { turn: "hold" }),
      stage.addWorker("bo", { turn: "approval" }),
      stage.addWorker("cy", { report: "DONE: x\nPLAN: y\nBLOCKED: 缺少密钥" }),
    ]);
    await stage.run("teamlead.sh", ["adopt", "bo", "cy"]);
    await apply(stage, { developer: "ann" });
    await stage.call("pane.close", { pane_id: ann.pane });
    const { json } = await stage.run("teamlead.sh", ["standup"]);
    expect(json).toMatchObject({ answered: ["cy"], unasked: ["ann"], silent: ["bo"] });
    expect(json.blockers).toEqual([
      { agent: "cy", blocked: "缺少密钥" },
      { agent: "ann", blocked: "gone" },
      {
        agent: "bo",
        blocked: "at a dialog",
        pane_id: bo.pane,
        dialog: expect.stringContaining("Do you want"),
      },
    ]);
    expect(json.block).toMatch(/ann \(gone\) .* developer on /);
  },
);
