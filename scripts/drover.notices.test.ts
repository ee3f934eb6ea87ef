import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { hearNotices } from "../fixtures/harness/notices.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const HOLD = { agents: { turn: "hold" } };

scene(
  "a job's dialog is notified once, as data, and its task is in the sidebar until it ends",
  async (stage) => {
    const heard = hearNotices(stage);
    const dispatch = (...args) => stage.run("herd-dispatch", args);
    await dispatch(
      "assign",
      "--kind",
      "claude",
      "--name",
      "dev",
      "--role",
      "$(touch x)",
      "--message",
      "Work",
    );
    const worker = await stage.worker("dev");
    const pane = async () => (await stage.call("pane.get", { pane_id: worker.pane })).pane;
    const waits = [1, 2].map(() => dispatch("collect", "--name", "dev", "--wait"));
    await eventually(async () => (await pane()).display_agent === "$(touch x) · dev");
    await worker.dialog("approval");
    await Promise.all(waits);
    await dispatch("status");
    expect(heard()).toEqual([
      { title: "dev waits at a dialog", body: expect.stringContaining("Do you want") },
    ]);

    await stage.call("pane.send_keys", { pane_id: worker.pane, keys: ["enter"] });
    await worker.until("working");
    await worker.finish();
    await dispatch("collect", "--name", "dev", "--wait");
    await dispatch("status");
    expect((await pane()).tokens).toBeUndefined();
    await dispatch("stop", "--name", "dev", "--yes");
    expect(heard()).toHaveLength(1);
  },
  HOLD,
);

scene("each brief has its own tokens, and they are unknown where there is no journal", async (stage) => {
  stage.script({ kind: "grok" }, { journal: "none" });
  const job = async (kind) => {
    await stage.run("herd-dispatch", ["assign", "--kind", kind, "--name", kind, "--message", "One"]);
    // The second brief may overtake the first turn.
    await stage.run("herd-dispatch", ["send", "--name", kind, "--message", "Two", "--wait"]);
  };
  await Promise.all(["claude", "codex", "grok"].map(job));
  using ledger = new Database(stage.ledgerPath, { readonly: true });
  const sql =
    "SELECT kind, input_tokens + output_tokens FROM attempts JOIN workers w ON w.id = worker_id ORDER BY kind";
  // A wait ends at the report, and tokens are counted by the first look after the turn.
  await eventually(async () => {
    await stage.run("herd-dispatch", ["status"]);
    expect(ledger.query(sql).values().join(" ")).toBe("claude,20 claude,20 codex,20 codex,20 grok, grok,");
    return true;
  });
});
