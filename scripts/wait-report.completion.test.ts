import { expect } from "bun:test";
import { appendFileSync, utimesSync } from "node:fs";
import { oneBrief } from "../fixtures/harness/one-brief.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

async function briefed(stage, settings = {}) {
  const dev = await stage.addWorker("dev", { turn: "hold", ...settings });
  const round = oneBrief(stage, "dev");
  expect(await round.apply()).toMatchObject({ exit: 0 });
  return { dev, round };
}

const isRunning = async (running, forMs) =>
  (await Promise.race([running.done, Bun.sleep(forMs)])) === undefined;

scene("working, done, working and then the report: complete only on the report", async (stage) => {
  const { dev, round } = await briefed(stage);
  const wait = round.wait();
  await dev.finish("One moment.");
  await dev.until("idle");
  expect(await isRunning(wait, 2000)).toBe(true);
  await dev.work();
  await dev.until("working");
  expect(await isRunning(wait, 200)).toBe(true);
  stage.write(round.report, `Done.\n${round.seal}\n`);
  expect(await wait.done).toMatchObject({ exit: 0, json: { found: true } });
});

scene("a sealed report ends the wait although the status is stuck on working", async (stage) => {
  const { dev, round } = await briefed(stage);
  await dev.set({ title: "working" });
  await dev.until("working");
  const wait = round.wait();
  await dev.report();
  expect(await wait.done).toMatchObject({ exit: 0 });
  expect((await dev.info()).agent_status).toBe("working");
});

scene("a change that no event announces is noticed by the slow poll", async (stage) => {
  const { dev, round } = await briefed(stage, {
    kind: "codex",
    title: "idle",
    turn: "reply",
    backgroundTasks: 1,
  });
  const wait = round.wait();
  expect(await isRunning(wait, 1000)).toBe(true);
  const { state_change_seq } = await dev.info();
  await dev.dialog("menu");
  expect(await wait.done).toMatchObject({ exit: 3 });
  expect(await dev.info()).toMatchObject({ state_change_seq });
});

scene("half a report, a 3 s pause, then the rest: complete only after the rest", async (stage) => {
  const { dev, round } = await briefed(stage);
  const wait = round.wait();
  await dev.finish(round.seal);
  await dev.until("idle");
  stage.write(round.report, "Verdict: pass\n");
  expect(await isRunning(wait, 3000)).toBe(true);
  appendFileSync(round.report, `\n## BLOCKED\nNo.\n\n${round.seal}\n`);
  expect(await wait.done).toMatchObject({ exit: 0 });
});

scene("the previous attempt's report is not this one's", async (stage) => {
  const { dev, round } = await briefed(stage);
  await dev.report();
  expect(await round.wait().done).toMatchObject({ exit: 0 });
  const next = oneBrief(stage, "dev", "Another task, with the same report path.");
  expect(await next.apply()).toMatchObject({ exit: 0 });
  expect(await next.wait("--timeout", "2s").done).toMatchObject({ exit: 1, json: { reason: "timeout" } });
  await dev.report();
  expect(await next.wait().done).toMatchObject({ exit: 0 });
});

scene("an agent that crashes in mid-turn is gone, never done", async (stage) => {
  const { dev, round } = await briefed(stage);
  const wait = round.wait();
  await dev.crash();
  expect(await wait.done).toMatchObject({ exit: 1, json: { found: false, reason: "gone" } });
});

scene("a worker that goes idle with no report is stalled, long before the budget ends", async (stage) => {
  const { round } = await briefed(stage, { turn: "reply" });
  // The stall at its real length: scenes with a `timeScale` rely on this one.
  const wait = round.wait("--timeout", "1h");
  expect(await isRunning(wait, 15_000)).toBe(true);
  expect(await wait.done).toMatchObject({ exit: 1, json: { reason: "stalled" } });
});

scene(
  "a background task keeps an idle worker from counting as stalled",
  async (stage) => {
    const { round } = await briefed(stage, { turn: "reply", backgroundTasks: 1 });
    expect(await round.wait("--timeout", "9s").done).toMatchObject({ exit: 1, json: { reason: "timeout" } });
  },
  { timeScale: 0.3 },
);

scene("time spent asleep is not charged, and the state is read again", async (stage) => {
  const { dev, round } = await briefed(stage);
  const wait = round.wait("--timeout", "8s", "--trace");
  await eventually(() => wait.output().stderr.includes("pane.read"));
  process.kill(wait.pid, "SIGSTOP");
  await Bun.sleep(10_000);
  process.kill(wait.pid, "SIGCONT");
  expect(await isRunning(wait, 500)).toBe(true);
  await dev.report();
  expect(await wait.done).toMatchObject({ exit: 0 });
});

scene("a report from before the brief does not count, however it is sealed", async (stage) => {
  const { round } = await briefed(stage);
  utimesSync(stage.write(round.report, `Old.\n${round.seal}\n`), 1000, 1000);
  expect(await round.wait("--timeout", "1s").done).toMatchObject({ exit: 1, json: { found: false } });
});
