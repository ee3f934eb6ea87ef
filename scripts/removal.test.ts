import { expect } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { PROJECT } from "../fixtures/work/project.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";
import { prepareForStates, STATE_FILES } from "../fixtures/worktrees/states.ts";

const files = { ...PROJECT, ...STATE_FILES };
const REMOVE = "stop --name job --yes --remove-worktree";
const JOB = "handoff --kind claude --name job --worktree --message Go";
/** It also ends with the stage's folder, so that a failed test leaves nothing running. */
const LINGER = 'while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do sleep 0.1; done';
const pidIn = (stage, name) => eventually(() => readFileSync(join(stage.home, name), "utf8").trim());
const isRunning = async (stage, pid) =>
  /^[^Z]/.test((await stage.run("ps", ["-o", "stat=", "-p", pid])).stdout.trim());

scene(
  "a worktree with a submodule, caches and the setup's files goes with no noise; results go to the trash for 7 days",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    await prepareForStates(stage);
    const trash = join(stage.env.XDG_STATE_HOME, "drover/trash");
    const { worktree } = await ok(JOB);
    expect(
      [".env", "built/out", "library/README.md", "unused/README.md"].map((path) =>
        existsSync(join(worktree, path)),
      ),
    ).toEqual([true, true, true, false]);
    for (const path of ["target/CACHEDIR.TAG", "target/debug/app", "node_modules/b/index.js"])
      stage.write(join(worktree, path), "x");
    mkdirSync(join(worktree, "ignored"));
    const plain = await ok(REMOVE);
    expect([plain.worktree_removed, plain.trash, existsSync(trash)]).toEqual([true, undefined, false]);
    expect(await stage.repo.git("for-each-ref", "refs/drover")).toBe("");

    const daysAgo = (days) => Date.now() - days * 86_400_000;
    for (const days of [6, 8]) {
      stage.write(join(trash, `aged-${days}/file`), "x");
      utimesSync(join(trash, `aged-${days}`), daysAgo(days) / 1000, daysAgo(days) / 1000);
      await stage.repo.git("update-ref", `refs/drover/trash/${daysAgo(days)}-aged-${days}`, "HEAD");
    }
    await ok(JOB);
    expect((await stage.worker("job").then((worker) => worker.assignment())).brief).toContain(
      "The branch is not new",
    );
    stage.write(join(worktree, "run.db"), "results");
    const { folder, paths } = (await ok(REMOVE)).trash;
    expect([paths, readdirSync(folder), readFileSync(join(folder, "run.db"), "utf8")]).toEqual([
      ["run.db"],
      ["run.db"],
      "results",
    ]);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    expect(readdirSync(trash).filter((name) => name.startsWith("aged"))).toEqual(["aged-6"]);
    expect(await stage.repo.git("for-each-ref", "refs/drover")).toMatch(/^[^\n]*aged-6$/);
  },
  { files },
);

scene(
  "a lockfile that the setup rewrote goes to the trash, and keeps its worktree only once someone has changed it",
  async (stage) => {
    const setup = "echo resolved >> app.lock && rm stale && mkdir new && echo made > new/lock";
    await stage.run("herd-dispatch", ["repo", "--setup", setup]);
    const removeAfter = async (name, script) => {
      const worktree = join(stage.home, ".worktrees", name);
      expect((await stage.run("provision-worktree.sh", [".", name, worktree])).exit).toBe(0);
      expect((await stage.run("sh", ["-c", script], { cwd: worktree })).exit).toBe(0);
      return { ...(await stage.run("herd-dispatch", ["remove-worktree", worktree])), worktree };
    };
    const untouched = await removeAfter("fix-9", "true");
    expect(existsSync(untouched.worktree), untouched.stderr).toBe(false);
    const { folder, paths } = JSON.parse(untouched.stdout).trash;
    expect([paths, readFileSync(join(folder, "app.lock"), "utf8")]).toEqual([
      ["app.lock", "new/lock"],
      "locked\nresolved\n",
    ]);

    const scripts = [
      "echo mine >> app.lock",
      "echo mine >> new/lock",
      "echo mine > new/other",
      "cp -p app.lock ../copy && echo mine > app.lock && git add app.lock && cp -p ../copy app.lock",
    ];
    for (const [at, script] of scripts.entries()) {
      const { worktree, stderr } = await removeAfter(`fix-${at}`, script);
      expect([existsSync(worktree), stderr], script).toEqual([
        true,
        expect.stringContaining("worktree_dirty"),
      ]);
    }
  },
  { files: { "app.lock": "locked\n", stale: "old\n" } },
);

scene("an edit that was there before a setup ran is not taken for the setup's", async (stage) => {
  const worktree = join(stage.home, ".worktrees/mine");
  await stage.repo.git("worktree", "add", "--quiet", "-b", "fix-1", worktree);
  stage.write(join(worktree, "README.md"), "mine\n");
  await stage.run("herd-dispatch", ["repo", "--setup", "echo made >> README.md"]);
  await stage.run("provision-worktree.sh", [".", "fix-1", worktree]);
  expect((await stage.run("herd-dispatch", ["remove-worktree", worktree])).stderr).toContain(
    "worktree_dirty",
  );
  expect(readFileSync(join(worktree, "README.md"), "utf8")).toBe("mine\nmade\n");
});

scene(
  "a process in the worktree is named and left running, and what a setup or a check left running is ended",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-dispatch");
    await ok("repo --setup", `(cd /; ${LINGER}) >/dev/null 2>&1 & echo $! > "$HOME/setup"`);
    const { worktree } = await ok(JOB);
    await stage.run("sh", ["-c", `(trap '' HUP; ${LINGER}) >/dev/null 2>&1 & echo $! > "$HOME/server"`], {
      cwd: worktree,
    });
    const [setup, server] = await Promise.all(["setup", "server"].map((name) => pidIn(stage, name)));
    const error = await refused(REMOVE);
    expect(error).toMatchObject({
      code: "worktree_in_use",
      message: expect.stringContaining(`${server} (sh -c`),
    });
    expect([await isRunning(stage, server), await isRunning(stage, setup), existsSync(worktree)]).toEqual([
      true,
      true,
      true,
    ]);
    process.kill(Number(server));
    expect((await ok(REMOVE)).worktree_removed).toBe(true);
    expect(await isRunning(stage, setup)).toBe(false);
  },
);

scene(
  "finishing keeps a job's worktree inside the task's, a busy worktree, a branch that moved on, and an ignored file",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["repo", "--check", `(${LINGER}) & echo $! > "$HOME/check"`]);
    const merged = await round.reach("merged", await round.start());
    expect(await isRunning(stage, await pidIn(stage, "check"))).toBe(false);
    const { task, branch, sha } = merged.json;
    const worktree = join(stage.home, ".worktrees", `app-${task}`);
    const judges = `${worktree}-tester-${sha.slice(0, 7)}`;
    const job = await enveloped(stage, "herd-dispatch").ok(`${JOB} --cwd`, worktree);
    await stage.run("herd-dispatch", ["stop", "--name", "job", "--yes"], { cwd: worktree });
    const inner = job.worktree;
    stage.write(join(inner, "draft.txt"), "only here");
    stage.start("sh", ["-c", LINGER], { cwd: judges });
    await stage.repo.at(worktree).git("rm", "--quiet", "tests/leap.sh");
    const later = await stage.repo.at(worktree).commit({});
    await stage.repo.at(worktree).git("push", "--quiet", "origin", branch);
    // The merge brings leap.sh, and the person has an ignored file of that name.
    stage.write("app/.git/info/exclude", "leap.sh\n");
    const own = stage.write("app/leap.sh", "mine");

    const { exit, json } = await round.task("finish");
    const whyKept = (what) => json.kept.find((each) => each.what === what)?.why;
    expect(exit).toBe(1);
    expect(whyKept(worktree)).toContain(`holds "${inner}", which has changes`);
    expect(whyKept(judges)).toContain("in use by process");
    expect(whyKept(`origin/${branch}`)).toContain("not at the commit that was merged");
    expect(whyKept(stage.repo.path)).toContain("leap.sh");
    expect([own, join(inner, "draft.txt")].map((path) => readFileSync(path, "utf8"))).toEqual([
      "mine",
      "only here",
    ]);

    await stage.repo.git("worktree", "remove", "--force", inner);
    stage.write("home/go", "");
    const again = await round.task("finish");
    expect(again.json.kept.map(({ what }) => what)).toEqual([stage.repo.path, `origin/${branch}`, branch]);
    for (const repo of [stage.repo, stage.repo.at(stage.repo.origin)])
      expect(await repo.git("rev-parse", branch)).toBe(later);
  },
  { ...WORKING, files },
);
