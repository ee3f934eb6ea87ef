import { expect } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";

const mergeCalls = ({ github }) => github.state.calls.filter(([, verb]) => verb === "merge");

/** A round whose first commit has passed both judges. */
async function verifiedRound(stage, github = {}, ...flags) {
  const round = await Round.open(stage);
  round.github.set(github);
  const verified = await round.reach("verified", await round.start([], ...flags));
  return { round, verified, sha: verified.json.sha };
}

scene(
  "red CI starts a fix round with its log, and only the commit that is verified after it is merged",
  async (stage) => {
    const { round, verified, sha } = await verifiedRound(stage);
    const log = "leap.sh: line 3: $(not a command) `either`";
    round.github.set({ prChecks: [{ name: "lint", state: "failure", log }] });
    const built = await round.run(verified.json.next);
    expect(built.json).toMatchObject({ state: "built", stage: "fix", fixing: expect.stringContaining(log) });
    expect(await round.lastBrief("developer")).toContain(log);
    expect(mergeCalls(round)).toEqual([]);

    round.github.set({ prChecks: [{ name: "lint", state: "success" }] });
    const again = await round.reach("verified", built);
    expect(again.json.sha).not.toBe(sha);
    expect(await round.lastBrief("reviewer")).toContain(log);
    const done = await round.reach("finished", again);
    expect(round.github.state.pulls).toHaveLength(1);
    expect(round.github.state.merges.map((merge) => merge.sha)).toEqual([again.json.sha]);
    expect(await Bun.file(done.json.log).text()).toContain("CI is red");
  },
  WORKING,
);

scene(
  "a conflict with the base is mended on the branch and verified again",
  async (stage) => {
    const { round, verified, sha } = await verifiedRound(stage);
    await stage.repo.commit({ "README.md": "# Almanac\n\nRewritten.\n", "other.txt": "kept\n" });
    await stage.repo.git("push", "origin", "main");
    const built = await round.run(verified.json.next);
    expect([built.json.state, built.json.fixing]).toEqual(["built", expect.stringContaining("conflicts")]);

    await round.reach("finished", built);
    expect(round.agentsIn("tester")).toHaveLength(2);
    expect(round.github.state.merges).toEqual([expect.not.objectContaining({ sha })]);
    expect(readdirSync(stage.repo.path)).toEqual(expect.arrayContaining(["other.txt", "leap.sh"]));
  },
  WORKING,
);

scene(
  "the repository's own checks are run by the gate, and their failure opens no pull request",
  async (stage) => {
    await stage.run("teamlead.sh", ["repo", "--check", "cat CHANGELOG.md"]);
    const { round, verified } = await verifiedRound(stage);
    const built = await round.run(verified.json.next);
    expect(built.json.state).toBe("built");
    expect(await round.lastBrief("developer")).toContain("No such file");
    expect(round.github.state.pulls).toEqual([]);
    await round.reach("merged", built);
  },
  WORKING,
);

scene(
  "a required review is exit 3, and once it is given a merge queue is waited for",
  async (stage) => {
    const { round, verified } = await verifiedRound(stage, {
      review: "REVIEW_REQUIRED",
      hasMergeQueue: true,
    });
    const held = await round.run(verified.json.next);
    expect([held.exit, held.json.state]).toEqual([3, "review_required"]);
    expect(held.json.first).toContain("/pull/1");
    expect((await round.task("finish")).json.error).toBe("not_finished");
    expect(mergeCalls(round)).toEqual([]);

    round.github.set({ review: "APPROVED" });
    expect((await round.waitFor("merge queue")).exit).toBe(4);
    expect(round.github.state.merges).toEqual([]);
    const waiting = round.run(held.json.next);
    round.github.runQueue();
    expect((await waiting).json.state).toBe("merged");
    expect(mergeCalls(round)).toHaveLength(1);
  },
  WORKING,
);

scene(
  "checks that appear late are waited for, and --until pr stops before the merge",
  async (stage) => {
    const { round, sha } = await verifiedRound(stage, { prChecks: [] }, "--until", "pr");
    expect((await round.task("next")).exit).toBe(0);
    expect((await round.waitFor("may still appear")).exit).toBe(4);
    round.github.set({ prChecks: [{ name: "test", state: "pending" }] });
    expect((await round.waitFor("still running")).exit).toBe(4);
    round.github.set({ prChecks: [{ name: "test", state: "success" }] });
    const open = await round.task("wait");
    expect([open.exit, open.json.state]).toEqual([0, "pr_open"]);
    expect(round.agentsIn("release")).toHaveLength(1);
    expect(mergeCalls(round)).toEqual([]);

    expect((await round.run(open.json.or)).json.state).toBe("merged");
    expect(mergeCalls(round)).toEqual([expect.arrayContaining(["--match-head-commit", sha])]);
  },
  { ...WORKING, env: { TEAMLEAD_CI_GRACE: "1h" } },
);

scene(
  "a merge command that fails after the merge has landed counts as merged, and is not run again",
  async (stage) => {
    const { round, verified } = await verifiedRound(stage, {
      failsAfterMerge: true,
      deletesMergedBranches: true,
    });
    const merged = await round.run(verified.json.next);
    expect([merged.exit, merged.json.state]).toEqual([0, "merged"]);
    expect(merged.json.seats.at(-1).text).toContain("HTTP 502");
    expect((await round.run(verified.json.next)).json.state).toBe("merged");
    expect((await round.run(merged.json.next)).exit).toBe(0);
    expect(mergeCalls(round)).toHaveLength(1);
  },
  WORKING,
);

scene(
  "a commit that arrives after both reports shuts the gate, and is verified before any merge",
  async (stage) => {
    const { round, verified, sha } = await verifiedRound(stage);
    const worktree = stage.repo.at(join(stage.home, ".worktrees/app-add-leap-sh"));
    await worktree.commit({ "late.txt": "unreviewed\n" });
    await worktree.git("push");
    const late = await worktree.git("rev-parse", "HEAD");
    const shut = await round.run(verified.json.next);
    expect([shut.exit, shut.json.state]).toEqual([3, "gate_shut"]);
    for (const named of [sha, late]) expect(shut.json.reason).toContain(named);
    expect(round.github.state.pulls).toEqual([]);

    await round.reach("merged", await round.run(shut.json.next));
    expect(round.agentsIn("reviewer")).toHaveLength(2);
  },
  WORKING,
);

for (const method of ["squash", "rebase", "merge"]) {
  scene(
    `finish after a ${method} removes the branch, and keeps a worktree while it holds an untracked file`,
    async (stage) => {
      await stage.run("teamlead.sh", ["repo", "--merge-method", method]);
      const { round, verified, sha } = await verifiedRound(stage);
      await stage.repo.commit({ "other.txt": "The base moves on.\n" });
      await stage.repo.git("push", "origin", "main");
      const merged = await round.run(verified.json.next);
      expect(round.github.state.merges).toEqual([{ number: 1, method, sha }]);

      const stray = stage.write("home/.worktrees/app-add-leap-sh/notes.txt", "Not committed\n");
      const refused = await round.run(merged.json.next);
      expect([refused.exit, refused.json.kept.length, existsSync(stray)]).toEqual([1, 1, true]);
      rmSync(stray);
      expect((await round.run(merged.json.next)).exit).toBe(0);
      expect(await stage.repo.git("for-each-ref", "--format=%(refname)")).not.toContain("task/");
      expect(await stage.repo.git("ls-remote", "--heads", "origin")).not.toContain("task/");
      expect(readdirSync(join(stage.home, ".worktrees"))).toEqual(["reports"]);
      expect(existsSync(join(stage.repo.path, "leap.sh"))).toBe(true);
    },
    WORKING,
  );
}
