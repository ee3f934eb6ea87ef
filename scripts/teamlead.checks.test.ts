import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { signal } from "../fixtures/harness/processes.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { conditionOf, JudgedRound } from "../fixtures/round/judged.ts";

const store = async (stage, ...flags) =>
  expect((await stage.run("teamlead.sh", ["repo", ...flags])).exit).toBe(0);
const lines = (stage, name) => readFileSync(join(stage.home, name), "utf8").trim().split("\n");
/** It also ends with the stage's folder, so that a failed test leaves nothing running. */
const HOLD = 'while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do sleep 0.1; done';

scene("the checks outlive the call, and run once for each SHA in a clean, set-up checkout", async (stage) => {
  const round = await JudgedRound.open(stage);
  stage.write("app/untracked", "only in the shared checkout");
  const record = 'echo "$(git rev-parse HEAD) $(ls | tr "\\n" " ")herdr=$HERDR_SOCKET_PATH" >> "$HOME/runs"';
  await store(stage, "--setup", "touch ready", "--check", record, "--check", `${HOLD}; echo all fine`);

  const calls = await Promise.all([round.gate(), round.gate(), round.gate()]);
  expect(calls.map(({ exit, json }) => [exit, json.state])).toEqual(Array(3).fill([4, "pending"]));
  const killed = stage.start("teamlead.sh", ["gate", "--branch", "feat/totals", "--wait"]);
  await eventually(() => existsSync(join(stage.home, "runs")));
  signal(-killed.pid, "SIGKILL");
  stage.write("home/go", "");

  const open = await round.gate(["--wait"]);
  expect(open.exit).toBe(0);
  expect(readFileSync(conditionOf(open, "checks").path, "utf8")).toEndWith("\nall fine\n");
  expect((await round.gate(["--rerun-checks"])).exit).toBe(0);
  expect(lines(stage, "runs")).toEqual([`${round.sha} README.md ready totals.txt herdr=`]);
  expect((await stage.repo.git("worktree", "list")).split("\n")).toHaveLength(1);

  await round.push({ "totals.txt": "4\n" });
  expect(conditionOf(await round.gate(), "checks").state).toBe("skipped");
  round.passAll();
  expect((await round.gate(["--wait"])).exit).toBe(0);
  expect(lines(stage, "runs")).toHaveLength(2);
});

scene("checks that fail shut the gate whatever the tester said, and can be run again", async (stage) => {
  const round = await JudgedRound.open(stage);
  await store(stage, "--check", 'test -e "$HOME/fine" || { echo expected 3, got 4; exit 7; }');
  const failed = await round.gate(["--wait"]);
  expect(failed.exit).toBe(3);
  expect(conditionOf(failed, "checks")).toMatchObject({
    reason: expect.stringContaining(`failed with exit 7 on ${round.sha}`),
    log: expect.stringMatching(/\nexpected 3, got 4$/),
  });
  expect(conditionOf(failed, "base").reason).toContain("origin/main is red by itself");
  stage.write("home/fine", "");
  expect((await round.gate(["--wait"])).exit).toBe(3);
  expect((await round.gate(["--wait", "--rerun-checks"])).exit).toBe(0);

  await store(stage, "--setup", "exit 9");
  expect(conditionOf(await round.gate(["--wait"]), "checks").reason).toContain("`exit 9` failed with exit 9");
});

scene("checks that overrun are stopped, with all that they started", async (stage) => {
  const round = await JudgedRound.open(stage);
  await store(
    stage,
    "--checks-timeout",
    "1",
    "--check",
    `test -e totals.txt || exit 0; (${HOLD}) & echo $! > "$HOME/child"; wait`,
  );
  const result = await round.gate(["--wait"]);
  expect(result.exit).toBe(3);
  expect(conditionOf(result, "checks").reason).toContain("was stopped at the limit of 1 s");
  const stateOfChild = async () =>
    (await stage.run("ps", ["-o", "stat=", "-p", ...lines(stage, "child")])).stdout.trim();
  await eventually(async () => /^(?:Z|$)/.test(await stateOfChild()));
});

scene("a runner that died is noticed and replaced, once", async (stage) => {
  const round = await JudgedRound.open(stage);
  await store(stage, "--check", `test -e totals.txt || exit 0; echo $PPID >> "$HOME/runners"; ${HOLD}`);
  const killRunner = async (nth) =>
    signal(Number(await eventually(() => lines(stage, "runners")[nth])), "SIGKILL");
  expect((await round.gate()).exit).toBe(4);
  await killRunner(0);
  await eventually(async () =>
    conditionOf(await round.gate(), "checks").reason.includes("first process died"),
  );
  await killRunner(1);
  const failed = await round.gate(["--wait"]);
  expect([failed.exit, conditionOf(failed, "checks").reason]).toEqual([
    3,
    expect.stringContaining("died 2 times"),
  ]);

  stage.write("home/go", "");
  expect((await round.gate(["--wait", "--rerun-checks"])).exit).toBe(0);
  expect((await stage.repo.git("worktree", "list")).split("\n")).toHaveLength(1);
});
