import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { apply, reportPath } from "../fixtures/round/round.ts";

async function briefed(stage, options = {}) {
  const worker = await stage.addWorker("ann", { turn: "hold", ...options });
  expect(await apply(stage, { developer: "ann" })).toMatchObject({ exit: 0 });
  const path = reportPath(stage, "developer");
  const wait = (more = [], env = {}) => stage.run("wait-report.sh", ["ann", path, ...more], { env });
  return { worker, path, wait };
}

scene(
  "a wait times out with its next command, returns a dialog, and then finds the report",
  async (stage) => {
    const { worker, path, wait } = await briefed(stage);
    const early = await wait([], { TEAMLEAD_WAIT_BUDGET_SEC: "0" });
    expect(early).toMatchObject({ exit: 1, json: { state: "working", found: false, reason: "timeout" } });

    using ledger = new Database(stage.ledgerPath);
    ledger.run("UPDATE attempts SET waited_ms = 5399900");
    expect((await wait(["--timeout", "200ms"])).json.reason).toBe("budget_spent");
    expect((await wait(["--timeout", "200ms"])).json.reason).toBe("timeout");

    const typed = worker.input();
    await worker.dialog();
    const dialog = expect.stringContaining("Do you want to");
    expect(await wait()).toMatchObject({ exit: 3, json: { state: "blocked", found: false, dialog } });
    await worker.answer();
    await worker.report();
    expect((await stage.run("sh", ["-c", early.json.next])).json).toEqual({
      agent: "ann",
      state: expect.any(String),
      report_path: path,
      found: true,
      elapsed_seconds: expect.any(Number),
      pane_id: worker.pane,
    });
    symlinkSync(join(stage.dir, "reports"), join(stage.dir, "link"));
    expect(await stage.run("wait-report.sh", ["ann", path.replace("reports", "link")])).toMatchObject({
      exit: 0,
    });
    expect(worker.input()).toBe(typed);
  },
);

scene("a report without its seal is exit 4, until the pane shows the closing line", async (stage) => {
  const { worker, path, wait } = await briefed(stage);
  stage.write(path, "All done.\n");
  await worker.finish("Finished.");
  expect(await wait()).toMatchObject({ exit: 4, json: { found: false, reason: "unsealed" } });
  await worker.work();
  await worker.finish(`REPORT: ${path}`);
  expect(await wait()).toMatchObject({ exit: 0, json: { found: true } });
});

scene("a spent quota and a dead agent are exit 1, each with its reason", async (stage) => {
  const { worker, wait } = await briefed(stage, { kind: "codex" });
  await worker.limit();
  expect(await wait()).toMatchObject({
    exit: 1,
    json: { reason: "out_of_quota", resets: expect.any(String) },
  });
  await worker.crash();
  await eventually(async () => (await stage.call("agent.list")).agents.length === 0);
  expect(await wait()).toMatchObject({ exit: 1, json: { state: "gone", reason: "gone", found: false } });
});

scene("a worker briefed by hand can be waited for, and bad arguments are exit 2", async (stage) => {
  await stage.addWorker("ann");
  const path = join(stage.dir, "报告 one.md");
  const cases = [
    [["ann"], {}],
    [["ann", "report.md"], {}],
    [["ann", path, "--timeout", "soon"], {}],
    [["nobody", path], {}],
    [["ann", path], { env: { TEAMLEAD_WAIT_BUDGET_SEC: "-1" } }],
    [["ann", path], { pane: null }],
    [["ann", path], { env: { HERDR_SOCKET_PATH: join(stage.dir, "none.sock") } }],
  ];
  for (const [args, options] of cases) {
    const stderr = expect.stringMatching(/^wait-report\.sh: .*\nnext: /);
    expect(await stage.run("wait-report.sh", args, options)).toMatchObject({ exit: 2, stdout: "", stderr });
  }
  const waiting = stage.run("wait-report.sh", ["ann", path]);
  stage.write(path, `\ufeff完成。\r\n\r\n**REPORT: ${path}**\r\n\r\n`);
  expect(await waiting).toMatchObject({ exit: 0, json: { report_path: path, found: true } });
});

scene(
  "a time scale that is no factor is refused, since it would call every worker stalled",
  async (stage) => {
    for (const scale of ["0", "fast", "2"]) {
      const env = { DROVER_TEST_TIME_SCALE: scale };
      const { exit, stderr } = await stage.run("wait-report.sh", ["ann", join(stage.dir, "report.md")], {
        env,
      });
      expect([exit, stderr]).toEqual([2, expect.stringContaining("DROVER_TEST_TIME_SCALE")]);
    }
  },
);
