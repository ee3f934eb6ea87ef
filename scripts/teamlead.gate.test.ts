import { expect } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { BRANCH, conditionOf, JudgedRound, passingReport } from "../fixtures/round/judged.ts";
import { apply, errorOf, reportPath } from "../fixtures/round/round.ts";

const finding = (text) => (report) => report.replace("None", text);

scene(
  "a round that was run step by step opens the gate, unless the author wrote the review",
  async (stage) => {
    await stage.repo.git("switch", "--create", BRANCH);
    const sha = await stage.repo.commit({ "totals.txt": "3\n" });
    await stage.repo.git("push", "origin", BRANCH);
    const seats = { developer: "ann", reviewer: "bob", tester: "cy" };
    const [ann, bob, cy] = await Promise.all(
      Object.values(seats).map((name) => stage.addWorker(name, { turn: "hold", early: true })),
    );
    const gate = (...flags) => stage.run("teamlead.sh", ["gate", ...flags], { pane: null });
    expect((await apply(stage, seats)).exit).toBe(0);
    await ann.report(passingReport("developer", sha));
    await bob.report(passingReport("reviewer", sha.slice(0, 7)));

    const early = await gate("--branch", BRANCH);
    expect(early.exit).toBe(3);
    expect(conditionOf(early, "tester").reason).toBe("The report has not been written");

    await cy.report(passingReport("tester", sha));
    expect(conditionOf(await gate("--branch", BRANCH), "evidence").state).toBe("unmet");
    await stage.run("teamlead.sh", ["repo", "--no-checks"]);
    const open = await gate("--branch", BRANCH);
    expect([open.exit, open.json.ok, open.json.state, open.json.sha]).toEqual([0, true, "open", sha]);
    expect(open.json.conditions.map(({ name, state }) => `${name} ${state}`)).toEqual([
      ...["developer met", "reviewer met", "tester met", "tip met", "checks skipped", "ci skipped"],
    ]);
    expect(conditionOf(open, "checks").reason).toContain("No checks are stored");

    symlinkSync(stage.dir, join(stage.dir, "link"));
    const paths = Object.keys(seats).flatMap((role) => [
      `--${role}`,
      join(stage.dir, "link/reports", `${role}-1.md`),
    ]);
    expect((await gate(...paths, "--repo", join(stage.dir, "link/app"))).exit).toBe(0);

    expect((await apply(stage, { reviewer: "ann" }, [], { round: 2 })).exit).toBe(0);
    await ann.report(passingReport("reviewer", sha));
    const own = await gate("--branch", BRANCH);
    expect(own.exit).toBe(3);
    expect(conditionOf(own, "reviewer")).toMatchObject({
      path: reportPath(stage, "reviewer", 2),
      reason: `ann wrote it, and is an author of ${BRANCH}`,
    });
  },
);

scene("a commit after both reports shuts the gate, which names both SHAs", async (stage) => {
  const round = await JudgedRound.open(stage);
  const reported = round.sha;
  // Pushed from elsewhere, so that only the remote knows.
  await stage.repo.git("clone", "--branch", BRANCH, stage.repo.origin, "../other");
  const other = stage.repo.at(join(stage.dir, "other"));
  const tip = await other.commit({ "totals.txt": "4\n" });
  await other.git("push");
  const moved = await round.gate();
  expect([moved.exit, moved.json.ok, moved.json.state]).toEqual([3, false, "shut"]);
  expect(conditionOf(moved, "tip").reason).toBe(
    `origin/${BRANCH} is at ${tip}, not at the reported ${reported}`,
  );

  round.sha = tip;
  round.report("developer");
  expect(conditionOf(await round.gate(), "reviewer").reason).toBe(
    `It names ${reported}, and the developer pushed ${tip}`,
  );
  round.passAll();
  expect((await round.gate()).exit).toBe(0);

  await other.git("push", "origin", "--delete", BRANCH);
  expect(conditionOf(await round.gate(), "tip").reason).toBe(`origin has no branch ${BRANCH}`);
});

scene("a report that says pass is no pass when anything in it says otherwise", async (stage) => {
  const round = await JudgedRound.open(stage);
  const cases = [
    ["reviewer", finding("- [blocking] It divides by zero"), 'Blocking: finding 1 "It divides by zero"'],
    ["developer", finding("None\n\n## BLOCKED\n\nWhich currency?"), 'It is BLOCKED: "Which currency?"'],
    ["tester", (text) => text.replace("[met]", "[unmet]"), 'Unmet: "totals add up"'],
    ["tester", (text) => text.replace("Mode: C", "Mode: A"), "only Mode C gates a release"],
    ["tester", (text) => text.replace(/## Gates\n\n.*/, ""), "It lists no gate that was run"],
    ["reviewer", (text) => text.replace(BRANCH, "feat/other"), "It is about the branch feat/other"],
    ["reviewer", (text) => text.replace("pass", "fail"), "Its verdict is fail"],
    ["reviewer", (text) => text.replace(/SHA.*\n/, ""), 'It has no "SHA:" line'],
    ["reviewer", (text) => text.replace(/REPORT.*/, ""), "may not be whole"],
    ["reviewer", finding("x".repeat(2 ** 24)), "larger than the limit of 16 MiB"],
  ];
  for (const [role, edit, reason] of cases) {
    round.report(role, edit);
    const result = await round.gate();
    expect(conditionOf(result, role).reason).toContain(reason);
    expect(result.exit).toBe(3);
    round.report(role);
  }
  const unasked = stage.write("own.md", passingReport("reviewer", round.sha));
  expect(conditionOf(await round.gate(["--reviewer", unasked]), "reviewer").reason).toContain(
    "writer is unknown",
  );

  round.report("tester", undefined, "the-developer");
  expect(conditionOf(await round.gate(), "tester").reason).toContain("is an author");
  round.report("tester", (text) =>
    `\ufeff# Tests\n${text.replace(/^(\w+): (.*)/gm, "**$1:** `$2`")}`.replaceAll("\n", "\r\n"),
  );
  expect((await round.gate()).exit).toBe(0);
});

scene("the lead relabels a finding either way, with a reason that stays on record", async (stage) => {
  const round = await JudgedRound.open(stage);
  const fails = (text) =>
    finding("- [advisory] A long name\n- [blocking] A typo")(text).replace("pass", "fail");
  const path = round.report("reviewer", fails);
  expect(errorOf(await round.gate(["--relabel", "reviewer:2=advisory"])).message).toBe(
    "--relabel needs a --reason",
  );
  expect(errorOf(await round.gate(["--relabel", "reviewer:3=advisory", "--reason", "x"])).error).toBe(
    "no_such_finding",
  );

  expect((await round.gate(["--relabel", "reviewer:2=advisory", "--reason", "Only a comment"])).exit).toBe(0);
  const later = await round.gate();
  expect([later.exit, later.json.relabelled]).toEqual([
    0,
    [{ report: path, finding: 2, label: "advisory", reason: "Only a comment" }],
  ]);

  const text = await Bun.file(path).text();
  stage.write(path, text.replace("A typo", "It loses data"));
  expect((await round.gate()).exit).toBe(3);
  stage.write(path, text);
  const raised = await round.gate(["--relabel", "reviewer:1=blocking", "--reason", "It is public"]);
  expect(conditionOf(raised, "reviewer").reason).toBe('Blocking: finding 1 "A long name"');
});

scene("bad usage and preconditions exit 1, and no answer from git or GitHub exits 2", async (stage) => {
  const round = await JudgedRound.open(stage);
  const outcome = (result) => [result.exit, errorOf(result).error, result.stdout];
  expect(outcome(await stage.run("teamlead.sh", ["gate"]))).toEqual([1, "usage_error", ""]);
  expect(outcome(await round.gate(["--repo", stage.home]))).toEqual([1, "not_a_repository", ""]);
  round.github.set({ login: null });
  expect(outcome(await round.gate())).toEqual([1, "gh_logged_out", ""]);
  round.github.set({ login: "acme", isDown: true });
  expect(outcome(await round.gate())).toEqual([2, "github_error", ""]);
  await stage.repo.git("config", "remote.origin.url", join(stage.dir, "nowhere.git"));
  expect(outcome(await round.gate())).toEqual([2, "git_error", ""]);
});

scene("CI must be green for this SHA, and pending is not failure", async (stage) => {
  const round = await JudgedRound.open(stage);
  const ci = async (checks) => {
    round.github.set({ checks: { [round.sha]: checks } });
    const result = await round.gate();
    return { exit: result.exit, next: result.json.next, ...conditionOf(result, "ci") };
  };
  const unit = { name: "unit", state: "success" };
  expect(await ci([unit, { name: "lint", state: "pending", isStatus: true }])).toMatchObject({
    exit: 4,
    next: expect.stringContaining("--wait"),
  });
  const token = `ghp_${"a".repeat(30)}`;
  const red = await ci([{ ...unit, state: "failure", log: `${token}\n\x1b[31mexpected 3, got 4` }]);
  expect(red).toMatchObject({
    exit: 3,
    log: expect.stringMatching(/\n\[redacted\]\nexpected 3, got 4\n##\[error\]/),
  });
  expect((await ci([{ ...unit, state: "cancelled" }])).exit).toBe(3);
  expect(await ci([unit, { name: "docs", state: "skipped" }])).toMatchObject({ exit: 0, state: "met" });
});

scene(
  "CI that is green for an earlier head leaves the gate shut, even after a forced push",
  async (stage) => {
    const round = await JudgedRound.open(stage);
    const earlier = round.sha;
    round.github.set({ checks: { [earlier]: [{ name: "unit", state: "success" }] } });
    for (const base of [earlier, "main"]) {
      await stage.repo.git("reset", "--hard", base);
      await round.push({ "totals.txt": `after ${base}\n` });
      round.passAll();
      expect((await round.gate()).exit).toBe(4);
      const result = await round.gate([], { env: { TEAMLEAD_CI_GRACE: "0" } });
      expect(conditionOf(result, "ci").reason).toBe(
        `CI ran for the earlier head ${earlier}, and has not run for ${round.sha}`,
      );
      expect(result.exit).toBe(3);
    }
  },
);

scene("a new pull request with no checks yet is pending until they appear", async (stage) => {
  const round = await JudgedRound.open(stage);
  const patient = { env: { TEAMLEAD_CI_GRACE: "10m" } };
  round.openPullRequest();
  expect((await round.gate([], patient)).exit).toBe(4);
  expect(conditionOf(await round.gate([], { env: { TEAMLEAD_CI_GRACE: "0" } }), "ci").state).toBe("skipped");

  round.github.set({ prChecks: [{ name: "push", state: "success", startedAt: "2020-01-01T00:00:00Z" }] });
  expect((await round.gate(["--wait", "--timeout", "200ms"], patient)).exit).toBe(4);
  const waiting = round.gate(["--wait"], patient);
  round.github.set({ prChecks: [{ name: "unit", state: "success" }] });
  expect(conditionOf(await waiting, "ci").state).toBe("met");
});
