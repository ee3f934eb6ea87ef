import { expect } from "bun:test";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

scene(
  "a worktree is set up, is removed only when nothing would be lost, and its branch outlives it",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-dispatch");
    stage.write("app/.env", "KEY=1\n");
    await ok("repo --setup", "cp .env ready.log");
    await ok("trust");
    const job = await ok("handoff --kind codex --name fix --worktree --message Go");
    expect(existsSync(`${job.worktree}/ready.log`)).toBe(true);
    const worker = await stage.worker("fix");
    const writable = worker.launch.argv.filter((_, at, argv) => argv[at - 1] === "--add-dir");
    expect(writable).toEqual(
      [".herd-dispatch/jobs/fix", ".git", ".git/worktrees/fix"].map((path) => `${stage.repo.path}/${path}`),
    );

    const tree = stage.repo.at(job.worktree);
    const kept = await tree.commit({ "fix.ts": "1\n" });
    const remove = "stop --name fix --yes --remove-worktree";
    const stray = stage.write(`${job.worktree}/stray.txt`, "x");
    expect((await refused(remove)).code).toBe("worktree_dirty");
    rmSync(stray);
    await tree.git("checkout", "--detach");
    await tree.commit({ "loose.ts": "1\n" });
    expect((await refused(remove)).code).toBe("worktree_unsaved");
    expect(worker.isAlive()).toBe(true);
    await tree.git("branch", "saved");
    const reader = await ok("handoff --kind claude --name reader --message Look --cwd", job.worktree);
    expect((await ok("stop --name fix --yes")).worktree_removed).toBe(false);
    expect((await refused(remove)).code).toBe("worktree_in_use");
    await ok("stop --name reader --yes");
    expect((await ok(remove)).worktree_removed).toBe(true);
    expect([job.worktree, job.deliverable, reader.deliverable].map(existsSync)).toEqual([false, true, true]);

    await stage.repo.commit({ "main.ts": "1\n" });
    const reused = await ok("handoff --kind claude --name fix --worktree --message Again");
    expect(reused.note).toContain("1 unmerged commit");
    expect(await tree.git("rev-parse", "HEAD")).toBe(kept);

    await ok(remove);
    await stage.repo.git("merge", "--no-edit", "herd/fix");
    await ok("handoff --kind claude --name fix --worktree --message Fresh");
    expect(await tree.git("rev-parse", "HEAD")).toBe(await stage.repo.git("rev-parse", "HEAD"));
  },
  { files: { ".gitignore": ".env\n*.log\n", ".worktreeinclude": ".env\n" } },
);

scene("a failed start leaves no pane, worktree, branch or name behind", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const line = "assign --name job --worktree --message Go --kind";
  async function expectNothingLeft() {
    expect((await stage.call("pane.list")).panes.length).toBe(1);
    expect((await stage.repo.git("worktree", "list")).split("\n").length).toBe(1);
    expect(await stage.repo.git("branch", "--list", "herd/*")).toBe("");
  }
  stage.addProgram("codex", "echo bad login; exit 1");
  expect(await refused(`${line} codex`)).toMatchObject({
    code: "start_failed",
    screen: expect.stringContaining("bad login"),
  });
  await expectNothingLeft();

  await ok("repo --setup false");
  expect((await refused(`${line} claude`)).code).toBe("setup_failed");
  await expectNothingLeft();
  await ok("repo --forget setup");

  const folder = `${stage.repo.path}/.herd-dispatch/jobs/job`;
  rmSync(folder, { recursive: true, force: true });
  stage.write(folder, "in the way");
  expect(await refused(`${line} claude`)).toMatchObject({
    code: "not_writable",
    message: expect.stringContaining(folder),
  });
  await expectNothingLeft();
  rmSync(folder);
  expect((await ok(`${line} claude`)).name).toBe("job");
});

scene("a directory that is spelt through a symlink is the same directory", async (stage) => {
  const link = `${stage.dir}/link`;
  symlinkSync(stage.repo.path, link);
  const linked = enveloped(stage, "herd-dispatch", { cwd: link, env: { PWD: link } });
  const job = await linked.ok(`handoff --kind claude --name job --worktree --cwd ${link} --message Go`);
  expect((await stage.worker("job")).launch.cwd).toBe(job.worktree);
  const { ok } = enveloped(stage, "herd-dispatch");
  expect(Object.keys((await ok("list")).jobs)).toEqual(["job"]);
  expect((await ok("stop --name job --yes --remove-worktree")).worktree_removed).toBe(true);
});
