import { expect } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { writeExecutable } from "../fixtures/harness/programs.ts";
import { releasedProgram } from "../fixtures/harness/released.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { TeamRun, writeSpec } from "../fixtures/team/team.ts";
import { HIRE, Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";

const OLD = {
  teamlead: await releasedProgram("scripts/teamlead.ts", "teamlead.sh"),
  dispatch: await releasedProgram("scripts/herd-dispatch.ts", "herd-dispatch"),
  team: await releasedProgram("scripts/herdr-agent-team.ts", "herdr-agent-team"),
  tower: await releasedProgram("scripts/herd-tower.ts", "herd-tower"),
};

/** All that 0.1.0 asks of GitHub until a pull request exists. */
const OLD_GH = `#!/bin/sh
case "$*" in
  "api user") echo '{"login":"acme"}' ;;
  *check-runs*) echo '{"total_count":0,"check_runs":[]}' ;;
  *status*) echo '{"total_count":0,"statuses":[]}' ;;
  "pr list"*) echo '[]' ;;
  *) echo '{"owner":{"login":"acme","type":"User"}}' ;;
esac
`;

/** The workers do their jobs, but not while the file "hold" exists. */
const HELD_WORK = ["sh", "-c", 'while [ -e "$HOME/hold" ]; do sleep 0.1; done; exec "$@"', "sh", ...WORK];

/** How many of the lead's calls 0.1.0 sees to their end, and whether a worker is at work on the next at the upgrade. */
const MOMENTS = {
  "while its developer works": [0, true],
  "when it is built": [1, false],
  "while its judges work": [1, true],
  "with findings": [2, false],
  "in a fix round": [2, true],
  "when it is verified": [4, false],
  "while a worker releases it": [4, true],
};

for (const [moment, [calls, isAtWork]] of Object.entries(MOMENTS)) {
  scene(
    `a task of 0.1.0 that is upgraded ${moment} is merged once, with no brief doubled`,
    async (stage) => {
      const round = await Round.open(stage);
      writeExecutable(stage.write("old/gh", ""), OLD_GH);
      const old = async (...args) => {
        const result = await stage.run(OLD.teamlead, args, {
          env: { PATH: `${stage.dir}/old:${stage.env.PATH}` },
        });
        expect([0, 4], result.stdout + result.stderr).toContain(result.exit);
      };
      await old("repo", "--setup", "true", "--check", "sh test.sh", "--merge-method", "merge");
      const step = (nth) => (nth === 0 ? ["start", round.taskFile(["bug"]), ...HIRE] : ["next"]);
      for (let nth = 0; nth < calls; nth++) await old("task", ...step(nth), ...WAIT);
      const hold = stage.write("home/hold", "");
      if (isAtWork) await old("task", ...step(calls));
      // The release brief goes out only once the checks have passed.
      while (isAtWork && calls === 4 && !round.roles().includes("release"))
        await old("task", "wait", "--timeout", "1");

      const shown = await stage.run("drover", ["show", "add-leap-sh", "--json"]);
      expect(shown.json).toMatchObject({ ok: true, cost: { input_tokens: null } });
      expect((await stage.run("drover")).stdout).toContain("add-leap-sh");
      expect((await round.task("status")).json.tasks).toHaveLength(1);
      rmSync(hold);
      const done = await round.reach("finished", await round.task("wait"));
      expect([done.exit, done.json.kept]).toEqual([0, undefined]);
      expect(
        round
          .roles()
          .filter((role) => role !== "release")
          .sort()
          .join(),
      ).toBe("developer,developer,reviewer,reviewer,tester,tester");
      expect(round.github.state.merges.map(({ method }) => method)).toEqual(["merge"]);
      expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
    },
    { ...WORKING, agents: { turn: HELD_WORK, turnMs: 0 }, timeoutMs: 300_000 },
  );
}

scene(
  "a job, a team and a tower's run of 0.1.0 are finished after the upgrade",
  async (stage) => {
    const oldTower = enveloped(stage, OLD.tower);
    const job = await enveloped(stage, OLD.dispatch).ok(
      "assign --kind claude --name job --worktree --message Go",
    );
    const spawned = await stage.run(OLD.team, [
      "spawn",
      writeSpec(stage, { dev: { worktree: true, branch: "dev" } }),
      "--json",
    ]);
    await oldTower.ok("init --kind claude");
    const { agent } = await oldTower.ok(
      "start --name api --scope src --objective Add --deliverable It --verification Test",
    );
    for (const name of ["job", "dev", agent]) await (await stage.worker(name)).report("Done.");

    const dispatch = enveloped(stage, "herd-dispatch");
    expect((await dispatch.ok("collect --name job")).result_excerpt).toContain("Done.");
    expect((await dispatch.ok("stop --name job --yes --remove-worktree")).worktree_removed).toBe(true);
    const team = new TeamRun(stage, spawned.json.run);
    expect((await team.wait("all-reports")).exit).toBe(0);
    expect((await team.run("kill", "--remove-worktrees")).exit).toBe(0);
    expect([job.worktree, team.path("worktrees/dev"), team.path("inbox/dev.md")].map(existsSync)).toEqual([
      false,
      false,
      true,
    ]);
    const tower = enveloped(stage, "herd-tower");
    for (const line of [
      "wait",
      "accept --name api",
      "verify --result pass --note Ran",
      "review --note Read",
      "finish",
    ])
      await tower.ok(line);
  },
  { agents: { turn: "hold" } },
);
