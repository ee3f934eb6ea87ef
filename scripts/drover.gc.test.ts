import { expect } from "bun:test";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { spawnTeam } from "../fixtures/team/team.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { WORKING } from "../fixtures/work/round.ts";

async function gc(stage, ...flags) {
  const { leftovers } = (await stage.run("drover", ["gc", "--json", ...flags], { pane: null })).json;
  return leftovers.map(
    ({ kind, what, kept, removed }) =>
      `${kind} ${basename(what)}${kept ? " kept" : removed ? " removed" : ""}`,
  );
}

scene("gc removes what jobs and teams have left, and nothing that exists nowhere else", async (stage) => {
  const { repo } = stage;
  const dispatch = (...args) => stage.run("herd-dispatch", args);
  const names = ["clean", "dirty", "ahead", "unread", "typing"];
  for (const name of names)
    await dispatch(
      "assign",
      "--over-limit",
      "--kind",
      "claude",
      "--name",
      name,
      "--worktree",
      "--message",
      "Work",
    );
  for (const name of names.filter((each) => each !== "unread"))
    await dispatch("collect", "--name", name, "--wait");
  const worktree = (name) => join(repo.path, ".herd-dispatch/worktrees", name);
  stage.write(join(worktree("dirty"), "notes.txt"), "Mine");
  const ahead = await repo.at(worktree("ahead")).commit({ "new.txt": "Work" });
  const { pane } = await stage.worker("typing");
  await stage.call("pane.send_text", { pane_id: pane, text: "a draft" });
  await eventually(async () => (await stage.screen(pane)).includes("a draft"));
  const team = await spawnTeam(stage, { api: { role: "builder", branch: "feat/api" } });
  await stage.run("herdr-agent-team", ["kill", team.path("")]);
  const old = dirname(stage.write("home/.local/state/drover/trash/old/file", "x"));
  utimesSync(old, 1, 1);
  stage.write("home/.local/state/drover/trash/new/file", "x");

  const workers = ["worker clean", "worker dirty", "worker ahead", "worker typing kept"];
  const files = [
    "worktree ahead",
    "worktree dirty kept",
    "worktree clean",
    "worktree api",
    "branch clean",
    "trash old",
  ];
  expect(await gc(stage)).toEqual([...workers, ...files]);
  expect([existsSync(worktree("clean")), existsSync(old)]).toEqual([true, true]);
  expect((await stage.run("drover", ["gc", "--yes", "--json"], { pane })).json.error.code).toBe(
    "worker_cannot_dispatch",
  );

  expect(await gc(stage, "--yes")).toEqual(
    [...workers, ...files].map((each) => (each.endsWith("kept") ? each : `${each} removed`)),
  );
  expect(readdirSync(dirname(worktree("clean"))).sort()).toEqual(["dirty", "typing", "unread"]);
  expect(await repo.git("rev-parse", "herd/ahead")).toBe(ahead);
  expect(await repo.git("branch", "--list", "feat/api", "herd/clean")).toBe("feat/api");
  expect(readdirSync(dirname(old))).toEqual(["new"]);

  const reports = (await gc(stage, "--yes", "--days", "0")).filter((each) => each.startsWith("reports"));
  expect(reports).toEqual([
    "reports ahead removed",
    "reports clean removed",
    `reports ${basename(team.path(""))} removed`,
  ]);
  expect(readdirSync(dirname(old))).toHaveLength(4);
});

scene(
  "gc leaves an open task alone, and then clears its workers, reports, logs and saved edits",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const files = backlog.files({ "a.sh": {}, "b.sh": { slips: ["alone", "question"] } });
    const running = stage.start("drover", ["run", "--hire", "claude,codex", ...files]);
    await eventually(
      () =>
        /add-a-sh +merged/.test(running.output().stdout) && running.output().stdout.includes("a question"),
    );
    await stage.repo.git("update-ref", "refs/drover/add-b-sh/1", "HEAD");
    expect((await gc(stage, "--days", "0")).filter((each) => !/^log|add-a-sh/.test(each))).toEqual([]);

    await stage.run("drover", ["answer", "add-b-sh", "--end"]);
    await running.done;
    expect((await gc(stage)).sort()).toEqual(["branch add-b-sh", "worker claude", "worker codex"]);
    expect(await gc(stage, "--yes", "--days", "0")).toContain("ref 1 removed");
    expect(await gc(stage, "--days", "0")).toEqual([]);
    expect((await stage.call("agent.list")).agents).toEqual([]);
    expect(await stage.repo.git("for-each-ref", "--format=%(refname)", "refs/drover")).toStartWith(
      "refs/drover/trash/",
    );
    expect((await stage.run("drover", ["show", "add-a-sh"])).stdout).toContain("merged as");
  },
  WORKING,
);
