import { expect } from "bun:test";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const START = "start --name job --scope src --deliverable Code --verification Tests --objective Go";
const silent = { agents: { turn: "hold", spinner: false, title: "idle" } };

/** Holds two messages behind a draft. The first loses its Enters during `drain`, and a person then deletes it. */
async function loseFirstOfTwo(worker, send, drain) {
  await worker.until("idle");
  await worker.draft("half a thought");
  for (const text of ["First", "Second"]) await send(text);
  await worker.set({ swallowEnters: 99 });
  await worker.draft("");
  await drain();
  await worker.set({ swallowEnters: 0 });
  await worker.draft("");
}

scene("a held message that ends unconfirmed behind a later one is reported to the captain", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  await ok("handoff --kind claude --name job --message Go");
  const worker = await stage.worker("job");
  await loseFirstOfTwo(
    worker,
    (text) => unmet("send --name job --message", text),
    () => ok("status"),
  );
  const { unconfirmed_messages } = await ok("collect --name job --wait");
  expect(unconfirmed_messages).toHaveLength(1);
  const [{ brief, next }] = unconfirmed_messages;
  expect(await Bun.file(brief).text()).toStartWith("First");
  for (const _ of [1, 2]) expect((await stage.run("/bin/sh", ["-c", next])).exit).toBe(0);
  expect((await ok("collect --name job --wait")).unconfirmed_messages).toBeUndefined();
  const { prompt, brief: pointedAt } = await worker.assignment(3);
  expect([prompt + pointedAt, worker.prompts().length]).toEqual([expect.stringContaining(brief), 3]);
});

scene("the tower hears of such a message with the result", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-tower");
  await ok("init --kind claude");
  await ok(START);
  await ok("wait");
  await loseFirstOfTwo(
    await stage.worker("t1-job"),
    (text) => unmet("prompt --name job --message", text),
    () => ok("status"),
  );
  const [{ action, unconfirmed_messages }] = (await ok("wait")).workstreams;
  expect([action, unconfirmed_messages.length]).toEqual(["review", 1]);
  expect((await stage.run("/bin/sh", ["-c", unconfirmed_messages[0].next])).exit).toBe(0);
  expect((await ok("wait")).workstreams[0].unconfirmed_messages).toBeUndefined();
});

scene(
  "a job that takes its brief and never starts has stalled, and is not done",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    const stalled = { outcome: "stalled", delivery: "confirmed", error: { code: "stalled" } };
    expect(await unmet("assign --kind claude --name job --message Go")).toMatchObject(stalled);
    expect((await ok("watch")).jobs).toMatchObject([{ ...stalled, action: "inspect" }]);
    const worker = await stage.worker("job");
    expect(worker.prompts()).toHaveLength(1);
    await worker.finish("Late");
    expect((await ok("collect --name job --wait")).result_excerpt).toContain("Late");
  },
  silent,
);

scene(
  "a workstream that stalls has no result to accept, and can be reassigned",
  async (stage) => {
    const { ok, unmet, refused } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    const stalled = { action: "inspect", outcome: "stalled", error: { code: "stalled" } };
    expect(await unmet(START)).toMatchObject(stalled);
    expect((await ok("wait")).workstreams).toMatchObject([stalled]);
    expect((await refused("accept --name job")).code).toBe("no_result");
    stage.script({}, { turn: "report", spinner: true, title: "honest" });
    await ok("reassign --name job");
    expect((await ok("wait")).workstreams[0].action).toBe("review");
  },
  { ...silent, timeScale: 0.3 },
);
