import { expect } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";

const treeOf = (stage, name) => join(stage.home, ".worktrees", name);

function provision(stage, branch, path, ...more) {
  return stage.run("provision-worktree.sh", [stage.repo.path, branch, path, ...more], { pane: null });
}

scene("a branch is created, found again, attached with its commits, and judged detached", async (stage) => {
  const { repo } = stage;
  const path = treeOf(stage, "应用 one/dev");
  const branch = "feat/add-totals";
  const made = await provision(stage, branch, path);
  expect(made).toMatchObject({ exit: 0, json: { path, branch, base_ref: "origin/main", state: "created" } });
  const pushed = await repo.at(path).commit({ "a.txt": "one" });
  await repo.at(path).git("push", "origin", branch);
  const unpushed = await repo.at(path).commit({ "a.txt": "two" });
  expect((await provision(stage, branch, path)).json.state).toBe("already-provisioned");

  const judges = await Promise.all([
    provision(stage, branch, treeOf(stage, "review"), pushed.slice(0, 9), "--detach"),
    provision(stage, branch, treeOf(stage, "test"), "--detach"),
  ]);
  expect(judges).toMatchObject(judges.map(() => ({ exit: 0, json: { state: "created", sha: pushed } })));
  expect(await repo.at(treeOf(stage, "test")).git("branch", "--show-current")).toBe("");
  const again = await provision(stage, branch, treeOf(stage, "test"), pushed, "--detach");
  expect(again.json.state).toBe("already-provisioned");

  await repo.git("worktree", "remove", path);
  expect((await provision(stage, branch, path)).json).toMatchObject({ state: "attached", sha: unpushed });
  await repo.at(repo.origin).git("branch", "fix-12", pushed);
  expect((await provision(stage, "fix-12", treeOf(stage, "fix"))).json).toMatchObject({
    state: "attached",
    sha: pushed,
  });
  expect(await repo.git("status", "--short", "--branch")).toBe("## main...origin/main");
});

scene("a bad name, path or ref is exit 1, and nothing is made", async (stage) => {
  const outside = join(stage.dir, "outside");
  const root = treeOf(stage, "");
  for (const folder of [outside, root]) mkdirSync(folder);
  symlinkSync(outside, join(root, "link"));
  symlinkSync(join(outside, "later"), join(root, "dangling"));
  const good = join(root, "deep/dev");
  const cases = [
    ...["main", "Feat/x", "feat/a--b", "feat/a/b", "feat/x;ls"].map((name) => [
      "not a branch name",
      name,
      good,
    ]),
    ...[`${root}/../escape/dev`, `${root}/link/deep/dev`, `${root}/dangling`, root, `${root}x/dev`].map(
      (path) => ["not below the worktree root", "feat/x", path],
    ),
    ["is not a commit", "feat/x", good, "no-such-ref"],
    ["is not a commit", "feat/x", good, "--detach"],
    ["Unknown flag", "feat/x", good, "--force"],
  ];
  for (const [words, ...args] of cases) {
    expect(await provision(stage, ...args)).toMatchObject({
      exit: 1,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  }
  for (const checkout of [outside, join(stage.repo.path, "typo")]) {
    expect(await stage.run("provision-worktree.sh", [checkout, "feat/x", good])).toMatchObject({ exit: 1 });
  }
  await stage.repo.git("remote", "rename", "origin", "github");
  expect(await provision(stage, "feat/x", good)).toMatchObject({
    exit: 1,
    stderr: expect.stringContaining("origin"),
  });
  expect([readdirSync(outside), readdirSync(root).sort()]).toEqual([[], ["dangling", "link"]]);
  expect(existsSync(join(stage.home, "escape"))).toBe(false);
  expect(await stage.repo.git("branch", "--format=%(refname:short)")).toBe("main");
});

scene("a path that holds something else, or a git that refuses, is exit 2", async (stage) => {
  const env = { WORKTREE_ROOT: join(stage.dir, "trees") };
  const run = (branch, name) =>
    stage.run("provision-worktree.sh", [stage.repo.path, branch, join(env.WORKTREE_ROOT, name)], { env });
  const kept = stage.write("trees/notes/mine.txt", "keep");
  expect(await run("feat/x", "notes")).toMatchObject({ exit: 2, stdout: "" });
  expect(readFileSync(kept, "utf8")).toBe("keep");
  expect(await run("feat/x", "dev")).toMatchObject({ exit: 0 });
  expect(await run("feat/y", "dev")).toMatchObject({ exit: 2, stderr: expect.stringContaining("at feat/x") });
  expect(await run("feat/x", "second")).toMatchObject({ exit: 2 });
  await stage.repo.git("remote", "set-url", "origin", join(stage.dir, "gone.git"));
  expect(await run("feat/z", "third")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("git ls-remote"),
  });
  expect(readdirSync(env.WORKTREE_ROOT).sort()).toEqual(["dev", "notes"]);
});
