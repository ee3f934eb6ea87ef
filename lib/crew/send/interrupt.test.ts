import { afterAll, beforeAll, expect } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, scene } from "../../../fixtures/harness/scene.ts";
import { loadSettings } from "../../config/settings.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { queuedFor } from "../../ledger/messages.ts";
import { openCrew, ownWorkers } from "../crew.ts";
import { stopWorker } from "./interrupt.ts";

const ESC = "\x1b";

const { XDG_STATE_HOME = "" } = process.env;

// The pane locks are taken in this process.
beforeAll(() => {
  process.env.XDG_STATE_HOME = mkdtempSync(join(tmpdir(), "drover-stop-"));
});
afterAll(() => {
  rmSync(process.env.XDG_STATE_HOME, { recursive: true });
  process.env.XDG_STATE_HOME = XDG_STATE_HOME;
});

async function adopted(stage, name, options) {
  const agent = await stage.addWorker(name, options);
  await stage.run("teamlead.sh", ["adopt", name]);
  const ledger = new Ledger(stage.ledgerPath);
  const caller = { socket: stage.server.socket, pane: stage.lead.pane_id };
  const crew = openCrew("teamlead", caller, ledger, loadSettings(stage.write("config.json", {})));
  const worker = ownWorkers(crew).find((each) => each.name === name);
  return { agent, ledger, worker, stop: () => stopWorker(crew, worker) };
}

scene("Claude Code's continuation is cancelled with one key, however often it is stopped", async (stage) => {
  const { agent, ledger, worker, stop } = await adopted(stage, "dev");
  ledger.insert("messages", {
    worker_id: worker.id,
    key: "k",
    line: "Go on",
    mid_turn: 0,
    state: "queued",
    at: 0,
  });
  await agent.limit();
  await eventually(async () => (await agent.view()).limit);
  await stop();
  await stop();
  expect(await agent.condition()).toMatchObject({ waitsForReset: false, working: false });
  expect([agent.input(), queuedFor(ledger, worker)]).toEqual([ESC, []]);
});

scene("a turn that has already resumed is interrupted, and a dialog is declined", async (stage) => {
  const [working, asking] = await Promise.all([
    adopted(stage, "working"),
    adopted(stage, "asking", { kind: "codex" }),
  ]);
  await Promise.all([working.agent.work(), asking.agent.dialog("approval")]);
  await Promise.all([working.stop(), asking.stop()]);
  expect(await working.agent.condition()).toMatchObject({ working: false });
  expect(asking.agent.events("answer")).toMatchObject([{ accepted: false }]);
});

scene(
  "a worker that may still write is a failure until its agent has ended, and gets no key",
  async (stage) => {
    const { agent, stop } = await adopted(stage, "dev", { kind: "codex", backgroundTasks: 1 });
    await agent.limit();
    expect(await stop().catch((error) => error)).toMatchObject({ code: "stop_unconfirmed" });
    await agent.exit();
    await stop();
    expect(agent.input()).toBe("");
  },
);
