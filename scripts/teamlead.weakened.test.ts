import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { BRANCH, conditionOf, JudgedRound, passingReport } from "../fixtures/round/judged.ts";
import { errorOf, SHARED } from "../fixtures/round/round.ts";
import { PROJECT } from "../fixtures/work/project.ts";
import { Round, WAIT, WORKING } from "../fixtures/work/round.ts";

const GUTTED = [
  "`test.sh`: script of a stored check changed, 1 skip added",
  "`tests/hours.sh`: test file deleted",
];
const answering = (text) => (report) =>
  report.replace("## Findings", `## Weakened tests\n\n${text}\n\n## Findings`);

scene(
  "deleted tests and a check script that only exits 0 are put to both judges, named, and merged only with approval",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["repo", "--check", "sh test.sh"]);
    await round.start(["gutted", "bug"]);
    expect((await round.task("next", "--approve")).json.error).toBe("nothing_to_approve");
    const found = await round.task("next", ...WAIT);
    expect(found.json).toMatchObject({ state: "findings", weakened: GUTTED, protected: "`test.sh`" });
    for (const role of ["reviewer", "tester"])
      for (const item of GUTTED) expect(await round.lastBrief(role)).toContain(`- ${item}\n`);

    // This approves the commit that has the bug, and not the one that fixes it.
    const built = await round.run(found.json.next, "--approve");
    const held = await round.run(built.json.next);
    expect([held.exit, held.json.state, held.json.weakened]).toEqual([3, "needs_approval", GUTTED]);
    expect((await round.task("next", ...WAIT)).json.state).toBe("needs_approval");
    expect(round.github.state.pulls).toEqual([]);

    const merged = await round.run(held.json.next);
    expect(merged.json).toMatchObject({ state: "merged", weakened: GUTTED });
    const log = readFileSync((await round.task("finish")).json.log, "utf8");
    for (const text of [log, round.github.state.pulls[0].body])
      for (const item of [...GUTTED, "The operator approved"]) expect(text).toContain(item);
    expect(round.agentsIn("question")).toEqual([]);
  },
  WORKING,
);

scene(
  "the gate wants both judges' answers, and an approval that names the commit",
  async (stage) => {
    const round = await JudgedRound.open(stage);
    await stage.repo.git("rm", "--quiet", "tests/hours.sh");
    await round.push({ "tests/days.sh": "test 1 = 1\n" });
    round.passAll();
    const shut = await round.gate();
    expect([shut.exit, shut.json.weakened]).toEqual([3, [GUTTED[1]]]);
    for (const role of ["reviewer", "tester"]) expect(conditionOf(shut, role).reason).toContain(GUTTED[1]);
    round.report("reviewer", answering("- [unjustified] `tests/hours.sh`: nothing tests hours now"));
    round.report("tester", answering("- [justified] `tests/hours.sh`"));
    const judged = await round.gate();
    expect(conditionOf(judged, "reviewer").reason).toStartWith("Blocking: finding 1");
    expect(conditionOf(judged, "tester").reason).toContain("it needs an item");

    const passAll = () => {
      round.report("developer");
      for (const role of ["reviewer", "tester"])
        round.report(role, answering("- [justified] tests/: hours are gone"));
    };
    passAll();
    expect((await round.gate()).exit).toBe(0);

    expect((await stage.run("teamlead.sh", ["repo", "--protect", "./tests/"])).json.protect).toEqual([
      "./tests/",
    ]);
    const held = await round.gate();
    expect([held.exit, held.json.next]).toEqual([3, expect.stringContaining(`--approve ${round.sha}`)]);
    expect(conditionOf(held, "protected").reason).toContain("`tests/days.sh`, `tests/hours.sh`");
    expect(errorOf(await round.gate(["--approve", "HEAD"])).error).toBe("usage_error");
    const approved = round.sha;
    expect((await round.gate(["--approve", approved])).exit).toBe(0);
    await round.push({ "totals.txt": "4\n" });
    passAll();
    expect(conditionOf(await round.gate(["--approve", approved]), "protected").state).toBe("unmet");
    await stage.run("teamlead.sh", ["repo", "--forget", "protect"]);
    expect((await round.gate()).exit).toBe(0);
  },
  { files: PROJECT },
);

scene(
  "step by step, the brief lists the weakened tests, and wait-report.sh sends a report back and freezes it",
  async (stage) => {
    const { repo } = stage;
    await repo.git("switch", "--quiet", "--create", BRANCH);
    await repo.git("rm", "--quiet", "tests/hours.sh");
    const SHA = await repo.commit({ "totals.txt": "3\n" });
    await repo.git("push", "--quiet", "origin", BRANCH);
    const bob = await stage.addWorker("bob", { turn: "hold" });
    const folder = join(stage.dir, "round");
    const REPORT = join(folder, "review.md");
    const values = {
      shared: { ...SHARED, SHARED_CHECKOUT: repo.path, SHA },
      roles: { reviewer: { REPORT } },
    };
    const { json } = await stage.run("compose-briefs.sh", [
      "built-in",
      stage.write("values.json", values),
      folder,
    ]);
    const briefs = ["--common", json.common, "--brief", `reviewer=${json.briefs.reviewer}`];
    await stage.run("teamlead.sh", ["apply", "--assignments", '{"reviewer":"bob"}', ...briefs]);
    expect((await bob.assignment()).brief).toContain(GUTTED[1]);

    await bob.report(passingReport("reviewer", SHA));
    const flawed = await stage.run("wait-report.sh", ["bob", REPORT]);
    expect(flawed.json).toMatchObject({
      found: true,
      problems: [expect.stringContaining(GUTTED[1])],
    });
    expect([flawed.exit, bob.prompts().length]).toEqual([0, 1]);

    const waiting = stage.run("sh", ["-c", flawed.json.next]);
    await bob.event("prompt", 2);
    const failing = answering("- [unjustified] `tests/hours.sh`: it is needed")(
      passingReport("reviewer", SHA),
    );
    await bob.report(failing.replace("pass", "fail"));
    const mended = await waiting;
    expect([mended.exit, mended.json.problems]).toEqual([0, undefined]);

    stage.write(REPORT, passingReport("reviewer", SHA));
    expect((await stage.run("wait-report.sh", ["bob", REPORT])).json.edited).toContain("was edited");
    const gate = await stage.run("teamlead.sh", ["gate", "--branch", BRANCH]);
    expect(conditionOf(gate, "reviewer").reason).toContain("it is needed");
  },
  { files: PROJECT },
);
