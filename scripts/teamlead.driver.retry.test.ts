import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { HIRE, Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";

scene(
  "a BLOCKED developer is briefed again with its question and the answer, and unpushed work is not verified",
  async (stage) => {
    const round = await Round.open(stage);
    const asked = await round.start(["question"]);
    expect([asked.exit, asked.json.state]).toEqual([3, "question"]);
    expect((await round.run(asked.json.next)).json.error).toBe("answer_missing");
    expect((await round.task("next")).json.state).toBe("question");

    const answer = ["next", "--retry", "developer", "--note", "No: `$(date)` {{NOTE}}", ...WAIT];
    expect((await round.task(...answer)).json.state).toBe("built");
    expect(await round.lastBrief("developer")).toContain("> Do years before 1582 count?");
    expect(await round.lastBrief("developer")).toContain("No: `$(date)` {{NOTE}}");

    await stage.repo.git("push", "origin", ":task/add-leap-sh");
    const refused = await round.task("next", ...WAIT);
    expect([refused.exit, refused.json.error]).toEqual([1, "not_pushed"]);
    expect((await round.run(refused.json.next)).json.state).toBe("built");
    await round.reach("verified", await round.run(refused.json.next));
    expect(round.agentsIn("developer")).toHaveLength(3);
  },
  WORKING,
);

scene(
  "a developer that stalls mid-edit is cleared and briefed again, and is told what its worktree holds",
  async (stage) => {
    const round = await Round.open(stage);
    const stalled = await round.start(["half"]);
    expect([stalled.exit, stalled.json.state]).toEqual([3, "stalled"]);
    expect(stalled.json.seats[0].screen).toContain("Halfway through the edit");
    await round.reach("merged", await round.run(stalled.json.next));
    expect(await round.lastBrief("developer")).toContain("?? leap.sh");
    const { agent } = stalled.json.seats[0];
    expect(round.agentsIn("developer")).toEqual([agent, agent]);
  },
  { ...WORKING, timeScale: 0.3 },
);

scene(
  "a judge's dialog is returned and gets no key; a judge that is gone is replaced, never by the author",
  async (stage) => {
    const round = await Round.open(stage);
    const built = await round.start();
    const author = built.json.seats[0].agent;
    for (const name of ["claude", "codex", "claude-2"])
      await (await stage.worker(name)).set({ turn: name === author ? WORK : "hold" });
    const { seats } = (await round.task("next")).json;
    const [reviewer, tester] = await Promise.all(seats.map(({ agent }) => stage.worker(agent)));
    expect((await round.task("next", "--retry", "tester")).json.notice).toContain("No step");

    await tester.dialog();
    const blocked = await round.task("wait");
    expect([blocked.exit, blocked.json.state]).toEqual([3, "blocked"]);
    expect(blocked.json.seats[1]).toMatchObject({
      pane_id: tester.pane,
      dialog: expect.stringContaining("Yes"),
    });
    expect((await round.task("next", "--hand-on", "tester")).json.error).toBe("seat_not_idle");
    expect(tester.events("answer")).toEqual([]);
    await tester.answer();

    await Promise.all([reviewer.crash(), tester.crash()]);
    // Herdr notices each death on a tick of its own.
    const gone = await eventually(async () => {
      const result = await round.task("wait");
      return result.json.seats.every(({ state }) => state === "gone") && result;
    });
    expect([gone.exit, gone.json.state]).toEqual([3, "gone"]);
    const both = ["next", "--retry", "reviewer", "--retry", "tester", ...WAIT];
    expect((await round.task(...both)).json.error).toBe("too_few_workers");
    const verified = await round.task(...both, "--hire", "codex,grok");
    expect(verified.json.state).toBe("verified");
    expect(new Set([author, ...verified.json.seats.map(({ agent }) => agent)]).size).toBe(3);
    await round.reach("finished", verified);
  },
  WORKING,
);

scene(
  "a lead that follows next gets a crashed developer back, at the same brief",
  async (stage) => {
    const round = await Round.open(stage);
    stage.script({}, { turn: "hold" });
    const { agent } = (await round.task("start", round.taskFile(), ...HIRE)).json.seats[0];
    await (await stage.worker(agent)).crash();
    stage.script({}, { turn: WORK });
    const gone = await round.task("wait");
    expect([gone.json.state, gone.json.or]).toEqual(["gone", expect.stringContaining("--retry developer")]);
    await round.reach("built", await round.run(gone.json.next));
    expect((await round.run((await round.task("status")).json.next)).json.seats).toEqual([
      expect.objectContaining({ agent, report: expect.stringContaining("1-developer.md") }),
    ]);
  },
  WORKING,
);

scene(
  "a note reaches the briefs that it is for, once, even when their turn comes later",
  async (stage) => {
    const round = await Round.open(stage);
    const notes = ["--note-for", "reviewer=Mind 1900", "--note", "No awk"];
    const built = await round.start(["bug"], ...notes);
    const told = async (role) =>
      (await round.lastBrief(role)).split("## From the lead")[1]?.split("\n## ")[0].trim();
    const found = await round.run(built.json.next, "--note", "Be quick");
    expect(await Promise.all(["developer", "reviewer", "tester"].map(told))).toEqual([
      "No awk",
      "Be quick\n\nMind 1900",
      "Be quick",
    ]);
    await round.reach("merged", found);
    expect(await Promise.all(["developer", "reviewer"].map(told))).toEqual([undefined, undefined]);
  },
  WORKING,
);

scene(
  "--hire launches only what is missing, and a trust dialog is a person's to answer",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.addWorker("resident");
    await stage.run("teamlead.sh", ["adopt", "resident"]);
    stage.script({ kind: "codex" }, { startDialog: "trust" });
    const blocked = await round.start();
    expect([blocked.exit, blocked.json.state]).toEqual([3, "blocked"]);
    expect(blocked.json.dialog).toMatch(/trust/i);
    const codex = await stage.worker("codex");
    expect([codex.input(), round.briefs()]).toEqual(["", []]);

    await codex.answer();
    await round.reach("verified", await round.start());
    expect(stage.agents.launches()).toHaveLength(3);
    expect(
      round
        .briefs()
        .map(({ agent }) => agent)
        .toSorted(),
    ).toEqual(["claude", "codex", undefined]);
  },
  WORKING,
);

scene(
  "a failed setup briefs nobody, and an abandoned task's worktree is not shared with its working developer",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["repo", "--setup", "test -e $HOME/ready"]);
    stage.script({}, { turns: [{ turn: "hold" }] });
    const failed = await round.start();
    expect([failed.exit, failed.json.state, round.briefs()]).toEqual([3, "undelivered", []]);
    expect(failed.json.seats[0].error.code).toBe("setup_failed");

    stage.write("home/ready", "");
    const start = () => round.task("start", round.taskFile(), ...HIRE);
    const developer = await stage.worker((await start()).json.seats[0].agent);
    const abandoned = await round.task("abandon");
    expect(abandoned.exit).toBe(0);
    expect(abandoned.json).toMatchObject({
      state: "abandoned",
      kept: [{ why: expect.stringContaining("at work") }],
    });
    expect((await start()).json.error).toBe("worktree_in_use");
    await developer.finish();
    expect((await start()).exit).toBe(0);
    expect(round.agentsIn("developer")).toHaveLength(2);
  },
  WORKING,
);
