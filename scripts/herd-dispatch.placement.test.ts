import { expect } from "bun:test";
import { readFileSync, realpathSync, symlinkSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { injectFaults } from "../fixtures/simulator/inject.ts";

const WIDE = { size: { columns: 200, rows: 50 } };
const snapshot = async (stage) => (await stage.call("session.snapshot")).snapshot;

scene(
  "ten assigns at once give ten workers on three tabs, which boot side by side",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-dispatch");
    const before = await snapshot(stage);
    // No agent starts until ten are booting, which launches that queue behind each other would never reach.
    stage.write("real/.keep", "");
    symlinkSync(realpathSync(`${stage.dir}/bin/claude`), `${stage.dir}/real/claude`);
    stage.write("booting/.keep", "");
    stage.addProgram(
      "claude",
      `touch ${stage.dir}/booting/$$; until [ $(ls ${stage.dir}/booting | wc -l) -ge 10 ]; do sleep 0.3; done; exec ${stage.dir}/real/claude "$@"`,
    );
    const jobs = await Promise.all(
      Array.from({ length: 10 }, (_, n) =>
        ok(`assign --kind claude --worktree --start-timeout 90s --message Task-${n}`),
      ),
    );

    const after = await snapshot(stage);
    expect(after.focused_pane_id).toBe(before.focused_pane_id);
    const tabs = after.tabs.map(({ label, tab_id }) => [
      label,
      after.panes.filter((pane) => pane.tab_id === tab_id).length,
    ]);
    expect(tabs.slice(1)).toEqual([
      ["herd", 4],
      ["herd-2", 4],
      ["herd-3", 2],
    ]);
    expect(tabs[0][1]).toBe(1);
    for (const { rect } of after.layouts.flatMap(({ panes }) => panes))
      expect(rect.width).toBeGreaterThanOrEqual(40);
    for (const [n, job] of jobs.entries()) {
      const worker = await stage.worker(job.pane_id);
      expect(worker.launch.cwd).toBe(`${stage.repo.path}/.herd-dispatch/worktrees/${job.name}`);
      expect([worker.prompts().length, (await worker.assignment()).brief.split("\n")[0]]).toEqual([
        1,
        `Task-${n}`,
      ]);
    }
    const index = JSON.parse(readFileSync(`${stage.repo.path}/.herd-dispatch/index.json`, "utf8"));
    expect(Object.keys(index.jobs).sort()).toEqual([...new Set(jobs.map(({ name }) => name))].sort());
    expect(Object.keys(index.jobs).length).toBe(10);

    expect((await refused("assign --kind codex --name extra --message x")).code).toBe("too_many_workers");
    await ok("assign --kind codex --name extra --over-limit --message x");
  },
  { ...WIDE, agents: { turn: "hold" }, timeoutMs: 240_000 },
);

scene(
  "two captains in one workspace never touch each other's panes",
  async (stage) => {
    const mine = enveloped(stage, "herd-dispatch");
    const theirs = enveloped(stage, "herd-dispatch", { pane: await stage.addPane({ place: "tab" }) });
    const [a, b] = await Promise.all([
      mine.ok("handoff --kind claude --name a --message Go"),
      theirs.ok("handoff --kind claude --name b --message Go"),
    ]);
    expect(a.tab_id).not.toBe(b.tab_id);
    await stage.call("tab.rename", { tab_id: a.tab_id, label: "renamed" });
    expect((await mine.ok("assign --kind claude --name c --direction down --message Go")).tab_id).toBe(
      a.tab_id,
    );
    for (const line of ["stop --name b --yes", "send --name b --message x", "collect --name b"]) {
      expect((await mine.refused(line)).code).toBe("serves_another");
    }
    expect((await theirs.ok("status")).jobs.map(({ name }) => name)).toEqual(["b"]);
    expect((await stage.worker("b")).prompts().length).toBe(1);

    const worker = enveloped(stage, "herd-dispatch", { pane: a.pane_id });
    for (const line of [
      "doctor",
      "assign --kind claude --message x",
      "stop --name b --yes --take-over",
      "note --message x",
    ]) {
      expect((await worker.refused(line)).code).toBe("worker_cannot_dispatch");
    }

    await stage.call("tab.close", { tab_id: a.tab_id });
    const again = await mine.ok("assign --kind claude --name a --message Go");
    expect([a.tab_id, b.tab_id, stage.lead.tab_id]).not.toContain(again.tab_id);
    await mine.ok("send --name b --take-over --wait --message Mine");
    expect((await theirs.ok("status")).jobs).toEqual([]);
  },
  WIDE,
);

scene(
  "a tab with no room for two usable panes overflows, and a person's shell in it is left alone",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const a = await ok("assign --kind claude --name a --message Go");
    const { pane: shell } = await stage.call("pane.split", { target_pane_id: a.pane_id, direction: "right" });
    const b = await ok("assign --kind claude --name b --message Go");
    const { tabs, panes } = await snapshot(stage);
    expect(tabs.find(({ tab_id }) => tab_id === b.tab_id).label).toBe("herd-2");
    const labelOf = ({ pane_id }) => panes.find((pane) => pane.pane_id === pane_id).label ?? null;
    expect([a, shell, b].map(labelOf)).toEqual(["a", null, "b"]);
    await ok("stop --name a --yes");
    expect((await stage.call("pane.get", { pane_id: shell.pane_id })).pane.tab_id).toBe(a.tab_id);
  },
  { size: { columns: 120, rows: 40 } },
);

scene("an agent that a person started can be talked to, and is never closed", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const [guest, captain] = await Promise.all([
    stage.addWorker("guest"),
    stage.addWorker("captain", { pane: stage.lead.pane_id }),
  ]);
  for (const line of ["send --name captain --message x", "stop --name captain --yes"])
    expect((await refused(line)).code).toBe("self_target");
  expect(captain.input()).toBe("");
  expect((await refused("stop --name guest --yes")).code).toBe("not_our_worker");
  expect((await ok("status --name guest")).agent.pane_id).toBe(guest.pane);
  expect((await ok("send --name guest --wait --message Hello")).result_source).toBe("file");
  expect((await ok("stop --name guest --yes")).stopped).toBe(false);
  expect((await guest.info()).name).toBe("guest");
});

scene(
  "a launch chooses again when the pane that it meant to split has just closed",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const first = await ok("assign --kind claude --name first --message Go");
    const closed = { method: "pane.split", effect: "error", code: "pane_not_found", times: 1 };
    await injectFaults(stage.server.socket, { calls: [closed] });
    expect((await ok("assign --kind claude --name second --message Go")).tab_id).toBe(first.tab_id);
    expect((await snapshot(stage)).panes).toHaveLength(3);
  },
  { herdr: "simulator" },
);
