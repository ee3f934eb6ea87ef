import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Gauntlet } from "../fixtures/round/gauntlet.ts";
import { Round, WAIT, WORKING } from "../fixtures/work/round.ts";
import { shellLine } from "../lib/util/shell.ts";
import { pathOf } from "../tools/executables.ts";

scene(
  "killed before and after every step and repeated, a task with a hand-on and a fix round is merged once",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["repo", "--setup", "true", "--check", "sh test.sh"]);
    stage.script({ kind: "claude" }, { usage: { session: 1, week: 1 }, turns: [{ endsInLimit: true }] });
    using gauntlet = new Gauntlet(stage);
    const start = ["start", round.taskFile(["half", "bug"]), "--hire", "claude,codex,codex,codex", ...WAIT];
    let line = shellLine(pathOf("teamlead.sh"), "task", ...start);
    for (const state of ["out_of_quota", "built", "findings", "built", "verified", "merged", "finished"]) {
      const { json } = await gauntlet.run(line);
      expect(json).toEqual({ ...json, state });
      line = json.next;
    }

    expect(round.roles().toSorted().join(" ")).toBe(
      "developer developer developer reviewer reviewer tester tester",
    );
    expect(stage.agents.launches()).toHaveLength(4);
    const { pulls, merges } = round.github.state;
    expect([pulls, merges, round.github.mergeCalls()].map(({ length }) => length)).toEqual([1, 1, 1]);
    expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
    expect(readdirSync(join(stage.home, ".worktrees"))).toEqual(["reports"]);
    expect(await stage.repo.git("ls-remote", "--heads", "origin")).not.toContain("task/");

    const kills = gauntlet.kills();
    const steps = ["agent.start", "New assignment", "enter", "worktree add", "update-ref", "push"];
    for (const moment of ["before", "after"])
      expect(
        steps.filter((step) => !kills.some((kill) => kill.startsWith(moment) && kill.includes(step))),
      ).toEqual([]);
  },
  { ...WORKING, timeoutMs: 900_000 },
);
