import { expect } from "bun:test";
import { scene } from "../fixtures/harness/scene.ts";

scene("the lead and its team are labelled once, and nobody else's workspace is", async (stage) => {
  const other = await stage.addRepo("other");
  const panes = [await stage.addPane(), await stage.addPane({ cwd: other.path })];
  const [ann, bo] = await Promise.all([
    stage.addWorker("ann", { pane: panes[0].pane_id }),
    stage.addWorker("bo", { kind: "codex", place: "tab" }),
    stage.addWorker("far", { pane: panes[1].pane_id }),
  ]);
  const labels = async () => (await stage.call("workspace.list")).workspaces.map(({ label }) => label);
  const stranger = (await labels()).at(-1);
  const byName = ({ json }) => json.agents.toSorted((a, b) => a.name.localeCompare(b.name));

  const first = await stage.run("label-workspaces.sh", ["队长 lead"]);
  expect(first).toMatchObject({ exit: 0, json: { lead: { label: "队长 lead", state: "renamed" } } });
  expect(byName(first)).toMatchObject([
    { name: "ann", kind: "claude", pane_id: ann.pane, workspace: "renamed", pane: "renamed" },
    { name: "bo", workspace: "skipped", pane: "renamed" },
  ]);
  expect((await labels()).slice(-3)).toEqual(["队长 lead", "ann", stranger]);
  expect((await stage.call("pane.get", { pane_id: bo.pane })).pane.label).toBe("codex");

  const again = await stage.run("label-workspaces.sh", ["队长 lead", "--trace"]);
  expect(byName(again)[0]).toMatchObject({ workspace: "unchanged", pane: "unchanged" });
  expect(again.json.lead.state).toBe("unchanged");
  expect(again.stderr).toContain("herdr>");
  expect(again.stderr).not.toContain(".rename");

  const failed = await stage.run("label-workspaces.sh", ["lead", "ann=w99"]);
  expect(failed).toMatchObject({ exit: 3, json: { lead: { state: "renamed" } } });
  expect(byName(failed)[0]).toMatchObject({ workspace_id: "w99", workspace: "failed" });
  for (const args of [[], ["new", "ann"], ["new", "nobody=w1"]]) {
    expect(await stage.run("label-workspaces.sh", args)).toMatchObject({ exit: 1, stdout: "" });
  }
  expect(await labels()).not.toContain("new");
});
