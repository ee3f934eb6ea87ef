import { expect } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";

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
    expect(round.github.mergeCalls()).toEqual([]);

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
    await stage.run("teamlead.sh", ["repo", "--check", "test ! -e leap.sh || cat CHANGELOG.md"]);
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
    expect(round.github.mergeCalls()).toEqual([]);

    round.github.set({ review: "APPROVED" });
    expect((await round.waitFor("merge queue")).exit).toBe(4);
    expect(round.github.state.merges).toEqual([]);
    const waiting = round.run(held.json.next);
    round.github.runQueue();
    expect((await waiting).json.state).toBe("merged");
    expect(round.github.mergeCalls()).toHaveLength(1);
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
    expect(round.github.mergeCalls()).toEqual([]);

    expect((await round.run(open.json.or)).json.state).toBe("merged");
    expect(round.github.mergeCalls()).toEqual([expect.stringContaining(`"expectedHeadOid":"${sha}"`)]);
  },
  { ...WORKING, env: { TEAMLEAD_CI_GRACE: "1h" } },
);

scene(
  "a merge request that fails after the merge has landed counts as merged, and is not sent again",
  async (stage) => {
    const { round, verified } = await verifiedRound(stage, {
      failsAfterMerge: true,
      deletesMergedBranches: true,
    });
    const merged = await round.run(verified.json.next);
    expect([merged.exit, merged.json.state]).toEqual([0, "merged"]);
    expect((await round.run(verified.json.next)).json.state).toBe("merged");
    expect((await round.run(merged.json.next)).exit).toBe(0);
    expect(round.github.mergeCalls()).toHaveLength(1);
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

scene(
  "a pull request that the merge queue throws out gets a fix round, which ends when a person merges it",
  async (stage) => {
    const { round, sha } = await verifiedRound(stage, { hasMergeQueue: true });
    expect((await round.task("next")).exit).toBe(0);
    await round.waitFor("merge queue");
    const developer = await stage.worker(round.agentsIn("developer")[0]);
    await developer.set({ turn: "hold" });
    round.github.runQueue({ name: "test", state: "failure", log: "They break together" });
    const waiting = round.task("wait");
    await eventually(() => round.agentsIn("developer").length === 2);
    expect(await round.lastBrief("developer")).toMatch(/merge queue[\s\S]*They break together/);

    round.github.mergePull(1);
    const { exit, json } = await waiting;
    expect([exit, json.state, json.stage]).toEqual([0, "merged", "fix"]);
    expect(json.reason).toContain(`${sha} by someone else. What was merged was not gated`);
    await developer.finish("Stopped");
    expect((await round.run(json.next)).json.outcome).toContain("not gated");
    expect(round.briefs()).toHaveLength(4);
  },
  { ...WORKING, timeScale: 0.05 },
);

scene(
  "CI that needs a person or never starts costs no fix round, and an outage is waited out",
  async (stage) => {
    await stage.repo.commit({ ".github/workflows/ci.yml": "on: pull_request\n" });
    await stage.repo.git("push");
    const { round, verified } = await verifiedRound(stage, { prChecks: [] });
    const held = await round.run(verified.json.next);
    expect([held.exit, held.json.reason]).toEqual([3, expect.stringContaining("CI did not run")]);
    round.github.set({ prChecks: [{ name: "test", state: "action_required" }] });
    expect((await round.run(held.json.next)).json).toMatchObject({
      state: "review_required",
      reason: expect.stringContaining("CI needs a person"),
    });

    const outages = [{ match: "/pulls", status: 502, message: "Bad Gateway", times: 9 }];
    round.github.set({ prChecks: [{ name: "test", state: "success" }], outages });
    expect((await round.run(held.json.next)).json.state).toBe("merged");
    expect(round.briefs()).toHaveLength(3);
  },
  { ...WORKING, timeScale: 0.05, env: { TEAMLEAD_CI_GRACE: "0" } },
);
