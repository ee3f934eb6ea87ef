import { expect } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { passingReport } from "../fixtures/round/judged.ts";
import { Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";
import { Ledger } from "../lib/ledger/ledger.ts";

const BRANCH = "task/add-leap-sh";

/** Builds the task, and briefs judges of whom the reviewer does only what the test makes it do. */
async function withHeldReviewer(stage, ...flags) {
  const round = await Round.open(stage);
  await round.start([], ...flags);
  const workers = await Promise.all(["claude", "codex", "claude-2"].map((name) => stage.worker(name)));
  await Promise.all(workers.map((worker) => worker.set({ turn: "hold" })));
  await round.task("next");
  // On a busy machine the judges' checkouts can outlast that call.
  const { seats, sha } = await eventually(async () => {
    const { json } = await round.task("wait", "--timeout", "0");
    return json.seats.every(({ state }) => state === "working") && json;
  });
  const [reviewer, tester] = await Promise.all(seats.map(({ agent }) => stage.worker(agent)));
  const report = (role) => passingReport(role, sha).replace("feat/totals", BRANCH);
  await tester.report(report("tester"));
  await Promise.all(
    workers.filter(({ pane }) => pane !== reviewer.pane).map((each) => each.set({ turn: WORK })),
  );
  /** Answers the reviewer's next question, and gives the question's text and the task's state after it. */
  const answer = async (text) => {
    const asked = reviewer.prompts().length;
    const waiting = round.task("wait", "--timeout", "1");
    const { brief } = await reviewer.assignment(asked + 1);
    expect((await waiting).json.state).toBe("working");
    await reviewer.report(text);
    return brief;
  };
  return { round, reviewer, name: seats[0].agent, review: report("reviewer"), answer };
}

scene(
  "a passing review with a [nit] and the heading 'Blocked users' costs one question, in its own context",
  async (stage) => {
    const round = await Round.open(stage);
    const built = await round.start(["informal"]);
    const verified = await round.run(built.json.next);
    expect(verified.json.state).toBe("verified");
    const [reviewer] = verified.json.seats;
    expect(reviewer.findings).toEqual(["reviewer:1 [advisory] The name is terse."]);
    expect(round.agentsIn("question")).toEqual([reviewer.agent]);
    expect(round.agentsIn("reviewer")).toEqual([reviewer.agent]);
    const question = await round.lastBrief("question");
    expect(question).toContain('Line 9, "- [nit] The name is terse.": this is labelled neither');
    expect(question).toContain('Line 15, "### Blocked users"');
    const events = (await stage.worker(reviewer.agent)).log().map(({ type }) => type);
    expect(events.slice(events.indexOf("prompt"))).not.toContain("clear");
    await round.reach("merged", verified);
  },
  WORKING,
);

scene(
  "an author's word settles no failing label and drops no failure, and two questions end in bad_report",
  async (stage) => {
    const { round, reviewer, review, answer } = await withHeldReviewer(stage, "--read-only");
    const confirmed = (text) => text.replace("\n\n## Findings", "\nConfirmed: yes\n\n## Findings");
    const stray = `${review}\n## Summary\n\n- It leaks [blocking]\n\n${"to be ".repeat(20_000)}`;
    await reviewer.report(stray);
    expect(await answer(confirmed(stray))).toContain("this has a failing label");
    await answer(confirmed(stray));
    const bad = await round.task("wait");
    expect([bad.exit, bad.json.state]).toEqual([3, "bad_report"]);
    expect(bad.json.seats[0].reason).toContain('"- It leaks [blocking]"');
    expect(bad.json.seats.map(({ cut }) => Boolean(cut))).toEqual([true, false]);
    expect(bad.stdout.length).toBeLessThan(25_000);
    expect((await round.task("finish")).json.error).toBe("not_finished");

    await round.task("next", "--retry", "reviewer", "--wait", "--timeout", "2");
    expect(await round.lastBrief("reviewer")).toContain('"- It leaks [blocking]"');
    const failing = review.replace("pass", "fail").replace("None", "- [blocking] It leaks");
    await reviewer.report(failing.replace(/SHA.*/, "SHA: 0123abc"));
    expect(await answer(review)).toContain("It names 0123abc");
    expect(await answer(failing)).toContain('it failed the change for "It leaks"');
    expect((await round.task("wait")).json.state).toBe("findings");
  },
  WORKING,
);

scene(
  "a doubt stands until it is confirmed, and a correction counts only once its turn is over",
  async (stage) => {
    const { round, reviewer, review, answer } = await withHeldReviewer(stage);
    const doubtful = `${review}\n## Summary\n\nThe export is broken.\n`;
    await reviewer.report(doubtful);
    await answer(doubtful);
    const waiting = round.task("wait");
    const { report } = await reviewer.assignment(3);
    stage.write(report.path, `${review}\n${report.seal}\n`);
    await eventually(async () => (await round.task("status")).json.tasks[0].seats[0].state === "waiting");
    await reviewer.report(
      review.replace("pass", "fail").replace("None", "- [blocking] The export is broken."),
    );
    expect((await waiting).json).toMatchObject({ state: "findings" });
  },
  WORKING,
);

scene(
  "an author who answers only in the chat is asked twice, and then the lead is",
  async (stage) => {
    const round = await Round.open(stage);
    const bad = await round.run((await round.start(["informal", "mute"])).json.next);
    expect([bad.json.state, round.agentsIn("question").length]).toEqual(["bad_report", 2]);
    expect(bad.json.seats[0].reason).toContain("has not been saved again");
  },
  { ...WORKING, timeScale: 0.15 },
);

scene(
  "an accepted failing review that is edited into a pass stands, and the edit is reported",
  async (stage) => {
    const round = await Round.open(stage);
    const found = await round.reach("findings", await round.start(["bug"]));
    const { report, text } = found.json.seats[0];
    stage.write(report, text.replace("fail", "pass").replace(/- \[blocking\].*\n/, ""));
    const { json } = await round.task("wait");
    expect([json.state, json.seats[0].text]).toEqual(["findings", text]);
    expect(json.edited).toEqual([expect.stringContaining(`${report} was edited after it was accepted`)]);
    expect(readFileSync(json.edited[0].split(" ").at(-1), "utf8")).toBe(text);
    const gate = await stage.run("teamlead.sh", ["gate", "--branch", BRANCH]);
    expect([gate.exit, gate.json.edited]).toEqual([3, json.edited]);

    rmSync(report);
    const verified = await round.reach("verified", await round.run(json.next));
    expect(await round.lastBrief("developer")).toContain("centuries too");
    const passed = verified.json.seats[0];
    stage.write(passed.report, passed.text.replace("None", "- [blocking] On second thought, it leaks"));
    expect((await round.task("wait")).json.seats[0]).toMatchObject({
      state: "bad_report",
      reason: expect.stringContaining("edited to say that it fails"),
    });
    expect(readFileSync((await round.task("abandon")).json.log, "utf8")).toContain(
      `${report} was emptied or removed`,
    );
  },
  WORKING,
);

for (const place of ["its worktree", "a clone"]) {
  scene(
    `a reviewer that pushes a commit of its own from ${place} is an author from then on`,
    async (stage) => {
      const { round, reviewer, review, name } = await withHeldReviewer(stage);
      await round.task("wait", "--timeout", "0");
      const [, worktree] = /^- Worktree: `(.*)`$/m.exec((await reviewer.assignment()).brief);
      if (place === "a clone")
        await stage.repo.git("clone", "--branch", BRANCH, stage.repo.origin, "../clone");
      const own = stage.repo.at(place === "a clone" ? `${stage.dir}/clone` : worktree);
      await own.commit({ "NOTES.md": "Tidied.\n" });
      await own.git("push", "origin", `HEAD:${BRANCH}`);
      await reviewer.report(review);
      await reviewer.set({ turn: WORK });
      const shut = await round.run((await round.task("wait")).json.next);
      expect(shut.json.state).toBe("gate_shut");
      const built = await round.run(shut.json.next);
      expect((await round.run(built.json.next)).json.error).toBe("too_few_workers");
      await round.reach("merged", await round.run(built.json.next, "--fold"));
      expect(
        [...round.agentsIn("reviewer"), ...round.agentsIn("tester")].filter((each) => each === name),
      ).toHaveLength(1);
    },
    WORKING,
  );
}

scene(
  "a task from before reports were frozen is merged, though one that it went on from would now be questioned",
  async (stage) => {
    const round = await Round.open(stage);
    const built = await round.start();
    await round.run(built.json.next);
    const { report, text } = built.json.seats[0];
    stage.write(report, text.replace("with tests.", "with tests. The old script was broken."));
    const ledger = new Ledger(stage.ledgerPath);
    for (const table of ["accepted", "returned", "pushers", "sensitive"])
      ledger.run(`DROP TABLE gate_${table}`);
    ledger.run("UPDATE versions SET version = 1 WHERE part = 'gate'");
    await round.reach("finished", await round.task("next", ...WAIT));
    expect(round.agentsIn("question")).toEqual([]);
  },
  WORKING,
);

scene(
  "the pull request's verdict and the gate share one reading of CI",
  async (stage) => {
    const round = await Round.open(stage);
    await round.reach("pr_open", await round.start([], "--until", "pr"));
    const before = round.github.state.calls.length;
    expect((await round.task("wait")).json.state).toBe("pr_open");
    const calls = round.github.state.calls.slice(before);
    expect([calls.length, new Set(calls).size]).toEqual([7, 7]);
  },
  WORKING,
);
