import { expect } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { signal } from "../fixtures/harness/processes.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { runsOf, TEAM, writeSpec } from "../fixtures/team/team.ts";
import { HIRE, Round, WORKING } from "../fixtures/work/round.ts";

/** Counts its runs, and lasts until the test lets it go. It also ends with the stage's folder. */
const SLOW = 'echo ran >> "$HOME/runs"; while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do sleep 0.1; done';
const runs = (stage) => readFileSync(join(stage.home, "runs"), "utf8");
const treeOf = (stage, name) => join(stage.home, ".worktrees", name);

/** Stores a slow setup, and kills the command once that is running. */
async function killDuringSetup(stage, executable, args) {
  await stage.run("herd-dispatch", ["repo", "--setup", SLOW]);
  const command = stage.start(executable, args);
  await eventually(() => runs(stage));
  signal(-command.pid, "SIGKILL");
  await command.done;
}

scene(
  "a task's setup outlasts a kill and a timeout, runs once, and one brief goes out",
  async (stage) => {
    const round = await Round.open(stage);
    const start = ["start", round.taskFile(), ...HIRE, "--wait"];
    await killDuringSetup(stage, "teamlead.sh", ["task", ...start]);
    const { exit, json } = await round.task(...start, "--timeout", "1");
    expect([exit, json.seats[0].state, json.seats[0].reason]).toEqual([
      4,
      "vacant",
      expect.stringContaining("still being set up"),
    ]);
    stage.write("home/go", "");
    await round.reach("built", await round.task("wait"));
    expect([runs(stage), round.roles()]).toEqual(["ran\n", ["developer"]]);
  },
  WORKING,
);

scene("a job's setup outlasts a kill and a timeout, runs once, and one brief goes out", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  const line = "assign --kind claude --worktree --message Go";
  await killDuringSetup(stage, "herd-dispatch", line.split(" "));
  const waiting = await unmet(`${line} --timeout 1s`);
  expect(waiting).toMatchObject({ status: "setting_up", error: { code: "setup_running" } });
  stage.write("home/go", "");
  expect((await ok(line)).name).toBe(waiting.name);
  expect([runs(stage), (await stage.worker(waiting.name)).prompts().length]).toEqual(["ran\n", 1]);
});

scene("a team's setup outlasts a kill and a timeout, runs once, and one brief goes out", async (stage) => {
  await stage.repo.git("branch", "old");
  const spawn = ["spawn", writeSpec(stage, { dev: { worktree: true, branch: "old" } }), "--json"];
  await killDuringSetup(stage, TEAM, spawn);
  expect((await stage.run(TEAM, [...spawn, "--timeout", "0.2"])).json.workers[0].error.code).toBe(
    "setup_running",
  );
  stage.write("home/go", "");
  expect((await stage.run(TEAM, spawn)).json.workers[0]).toMatchObject({
    lifecycle: "running",
    continues: true,
  });
  const worker = await stage.worker("dev");
  expect([runs(stage), runsOf(stage).length, worker.prompts().length]).toEqual(["ran\n", 1, 1]);
  expect((await worker.assignment()).brief).toContain("old, is not new");
});

scene(
  "a slow checkout holds up no other, and a hook that needs the setup runs after it",
  async (stage) => {
    const { repo } = stage;
    const provision = (name, ...more) =>
      stage.run("provision-worktree.sh", [".", `fix/${name}`, treeOf(stage, name), ...more]);
    await repo.git("config", "filter.large.smudge", `case "$PWD" in */slow) ${SLOW};; esac; cat`);
    chmodSync(stage.write("app/.git/hooks/post-checkout", '#!/bin/sh\ncp installed "hooked-$3"\n'), 0o755);
    await stage.run("herd-dispatch", ["repo", "--setup", "touch installed"]);
    await eventually(async () => {
      expect(await provision("slow", "--timeout", "0.5")).toMatchObject({ exit: 4, stdout: "" });
      return runs(stage);
    });
    expect(await provision("quick")).toMatchObject({ exit: 0, stderr: "" });
    stage.write("home/go", "");
    expect(await provision("slow")).toMatchObject({ exit: 0, stderr: "" });
    expect([runs(stage), readFileSync(treeOf(stage, "slow/video.bin"), "utf8")]).toEqual(["ran\n", "frames"]);
    expect(existsSync(treeOf(stage, "slow/hooked-1"))).toBe(true);

    await stage.run("herd-dispatch", ["repo", "--forget", "setup"]);
    expect(await provision("bare")).toMatchObject({
      exit: 0,
      stderr: expect.stringContaining("post-checkout hook failed"),
    });
  },
  { files: { ".gitattributes": "*.bin filter=large\n", "video.bin": "frames" } },
);

scene("ten commands fetch at once, beside a git that holds the ref's lock", async (stage) => {
  const { repo } = stage;
  const tip = await repo.commit({ "new.txt": "1\n" });
  await repo.git("push", "--quiet", repo.origin, "main");
  const lock = stage.write("app/.git/refs/remotes/origin/main.lock", "");
  // The lock is given back once a fetch has failed on it.
  stage.addProgram(
    "git",
    `${Bun.which("git")} "$@" && exit; code=$?; case "$*" in *fetch*) rm ${lock};; esac; exit $code`,
  );
  const made = await Promise.all(
    Array.from({ length: 10 }, (_, at) =>
      stage.run("provision-worktree.sh", [".", `fix-${at}`, treeOf(stage, `${at}`)]),
    ),
  );
  expect(made.map(({ json, stderr }) => json?.sha ?? stderr)).toEqual(Array(10).fill(tip));
  expect(existsSync(lock)).toBe(false);
});
